! Every form of section goes up, is squared, and comes down into the same elements and no others.
! Exits 77 where there is no GPU; module_test fails instead if one is required.
program sections_test
  use, intrinsic :: iso_c_binding
  use gpubench
  implicit none

  type :: particle
    real :: mass, charge, spin
  end type

  type(gpubench_buffer) :: buffer
  real, target :: grid(4, 4)
  integer :: i, stat

  call gpubench_allocate(buffer, 1.0, stat)
  if (stat == gpubench_no_device) stop 77, quiet=.true.
  call gpubench_free(buffer)

  call takes_associate_names()
  call takes_pointers_and_dummies()
  call takes_expressions_and_scalars()
  call takes_every_type_and_the_highest_rank()
  call takes_components()
  call takes_complex_parts()

contains

! A macro, since a procedure's own dummy argument would hide the form of the section.
#define SQUARE(a) SEND(a); call gpubench_square(buffer); FETCH(a)
#define SEND(a) call gpubench_allocate(buffer, a); call gpubench_upload(buffer, a)
#define FETCH(a) call gpubench_download(a, buffer); call gpubench_free(buffer)

  subroutine takes_associate_names()
    call number_grid()
    associate (a => grid(2:3, 2:3))
      SQUARE(a)
    end associate
    call expect_squared([6, 7, 10, 11], "an inner block")

    associate (a => grid(4:1:-1, 4))
      SQUARE(a)
    end associate
    call expect_squared([13, 14, 15, 16], "a reversed column")

    associate (a => grid(4:1:-3, 4:1:-2))
      associate (b => a(2, :))
        SQUARE(b)
      end associate
    end associate
    call expect_squared([5, 13], "a section of a section")

    associate (a => grid(:, 2:3))
      SQUARE(a)
    end associate
    call expect_squared([(i, i = 5, 12)], "whole columns")

    associate (a => grid(3:2, ::2))
      SQUARE(a)
    end associate
    call expect_squared([integer ::], "an empty section")

    associate (a => grid(3:2:-1, 4:1:-3))
      SEND(a)
    end associate
    call expect_sent([15, 14, 3, 2], "the order going up")
    associate (a => grid(3:2:-1, 4:1:-3))
      call gpubench_allocate(buffer, a)
      call gpubench_upload(buffer, [225.0, 196.0, 9.0, 4.0])
      FETCH(a)
    end associate
    call expect_squared([15, 14, 3, 2], "the order coming down")
  end subroutine

  subroutine takes_pointers_and_dummies()
    real, pointer :: p(:, :)

    p => grid(4:1:-3, ::3)
    SQUARE(p)
    call expect_squared([1, 4, 13, 16], "a pointer")
    ! To gfortran, an upper bound of -1 can look like an assumed size.
    p(-2:, -2:) => grid(4:1:-3, ::3)
    SQUARE(p)
    call expect_squared([1, 4, 13, 16], "a pointer with negative bounds")
    associate (a => p)
      SQUARE(a)
    end associate
    call expect_squared([1, 4, 13, 16], "a name for that pointer")
    call square_assumed_shape(grid(2, :))
    call expect_squared([2, 6, 10, 14], "an assumed-shape dummy")
    call square_assumed_rank(grid(2:3, ::2))
    call expect_squared([2, 3, 10, 11], "an assumed-rank dummy")
  end subroutine

  subroutine square_assumed_shape(a)
    real, intent(inout) :: a(-4:)

    SQUARE(a)
  end subroutine

  subroutine square_assumed_rank(a)
    real, intent(inout) :: a(..)

    SQUARE(a)
  end subroutine

  subroutine takes_expressions_and_scalars()
    call gpubench_allocate(buffer, grid(:2, :2))
    call gpubench_upload(buffer, transpose(grid(:2, :2)))
    call expect_sent([1, 5, 2, 6], "a transpose")
    call gpubench_allocate(buffer, grid(:3, 1))
    call gpubench_upload(buffer, grid([4, 1, 3], 2))
    call expect_sent([8, 5, 7], "a vector subscript")
    associate (a => grid(3, 2))
      SQUARE(a)
    end associate
    call expect_squared([7], "one element")
  end subroutine

  subroutine takes_every_type_and_the_highest_rank()
    real(c_double) :: doubles(3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2)
    complex(c_float_complex) :: values(3)

    doubles = reshape([(i, i = 1, 6)], shape(doubles))
    associate (a => doubles(::2, :, :, :, :, :, :, :, :, :, :, :, :, :, :))
      SQUARE(a)
    end associate
    call expect(all(nint([doubles]) == [1, 2, 9, 16, 5, 36]), "doubles of rank 15")

    values = [(1, 2), (5, 5), (3, -1)]
    associate (a => values(3:1:-2))
      SQUARE(a)
    end associate
    call expect(all(abs(values - [(-3, 4), (5, 5), (8, -6)]) < 1e-6), "complex values")
  end subroutine

  subroutine takes_components()
    type(particle), target :: s(2)
    real, pointer :: p(:)

    s = [particle(2, 3, 4), particle(5, 6, 7)]
    SQUARE(s%mass)
    p => s%charge
    SQUARE(p)
    associate (a => s%spin)
      SQUARE(a)
    end associate
    call expect(all(nint([s%mass, s%charge, s%spin]) == [4, 25, 9, 36, 16, 49]), "components")
  end subroutine

  subroutine takes_complex_parts()
    complex, target :: z(3), y(2, 2)
    real, pointer :: p(:)

    z = [(2, 3), (4, 5), (6, 7)]
    p => z%re
    SQUARE(p)
    associate (a => z(3:1:-2)%im)
      SQUARE(a)
    end associate
    call expect(all(abs(z - [(4, 9), (16, 5), (36, 49)]) < 1e-6), "named complex parts")
    call square_assumed_shape(z(2:2)%im)
    call expect(all(abs(z - [(4, 9), (16, 25), (36, 49)]) < 1e-6), "a complex part as a dummy")

    y = reshape([(2, 3), (4, 5), (6, 7), (8, 9)], shape(y))
    SQUARE(y%re)
    call expect(all(abs([y] - [(4, 3), (16, 5), (36, 7), (64, 9)]) < 1e-6), "the real part")
! gfortran 12 crashes while it compiles such a call, to any procedure that takes every rank.
#if !defined(__GFORTRAN__) || __GNUC__ >= 16
    SQUARE(y%im)
    call expect(all(abs([y] - [(4, 9), (16, 25), (36, 49), (64, 81)]) < 1e-6), "the imaginary part")
#endif
  end subroutine

  subroutine number_grid()
    grid = reshape([(i, i = 1, size(grid))], shape(grid))
  end subroutine

  ! The other elements must be as they were. Numbers the grid anew.
  subroutine expect_squared(elements, what)
    integer, intent(in) :: elements(:)
    character(*), intent(in) :: what

    call expect(all(nint([grid]) == [(merge(i**2, i, any(elements == i)), i = 1, size(grid))]), what)
    call number_grid()
  end subroutine

  subroutine expect_sent(values, what)
    integer, intent(in) :: values(:)
    character(*), intent(in) :: what
    real :: sent(size(values))

    FETCH(sent)
    call expect(all(nint(sent) == values), what)
  end subroutine

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what

    if (.not. holds) error stop "failed: " // what
  end subroutine

end program
