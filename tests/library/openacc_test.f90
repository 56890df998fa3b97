! GCC's OpenACC runtime makes a context of its own. Each call must wait for a long kernel there.
! Exits 77 where OpenACC has no GPU, unless GPUBENCH_TEST_REQUIRE asks for one.
program openacc_test
  use, intrinsic :: iso_c_binding
  use gpubench
  use openacc
  implicit none

  interface
    integer(c_int) function queue_late_fill(device, count, value, stream) bind(c)
      import
      type(c_ptr), value :: device, stream
      integer(c_size_t), value :: count
      real(c_float), value :: value
    end function
  end interface

  integer(c_size_t), parameter :: count = 2**24
  type(gpubench_buffer) :: buffer
  real, allocatable :: values(:)
  real, pointer :: on_gpu(:)
  character(300) :: required
  integer :: pass

  if (acc_get_num_devices(acc_device_nvidia) == 0) then
    call get_environment_variable("GPUBENCH_TEST_REQUIRE", required)
    if (index(required, "openacc:gpu") > 0) error stop "OpenACC has no GPU"
    stop 77, quiet=.true.
  end if
  call acc_init(acc_device_nvidia)
  allocate (values(count))
  call gpubench_allocate(buffer, values)
  call c_f_pointer(gpubench_address(buffer), on_gpu, [count])

  ! Twice: the first calls load the kernel and pin the chunks, which waits for the GPU.
  do pass = 1, 2
    call fill_late()
    call gpubench_square(buffer)
    call expect_on_gpu(on_gpu, 9)

    values = 5
    call fill_late()
    call gpubench_upload(buffer, values)
    call expect_on_gpu(on_gpu, 5)

    call fill_late()
    call gpubench_download(values, buffer)
    if (any(nint(values) /= 3)) error stop "the download did not wait"
  end do
  call gpubench_free(buffer)

contains

  subroutine fill_late()
    if (queue_late_fill(gpubench_address(buffer), count, 3.0, c_null_ptr) /= 0) error stop "no launch"
  end subroutine

  ! By a kernel of OpenACC's own.
  subroutine expect_on_gpu(array, expected)
    real, intent(in) :: array(count)
    integer, value :: expected
    integer(c_size_t) :: i, wrong

    wrong = 0
    !$acc parallel loop deviceptr(array) reduction(+:wrong)
    do i = 1, count
      if (abs(array(i) - real(expected)) > 0.5) wrong = wrong + 1
    end do
    if (wrong > 0) error stop "wrong values on the GPU"
  end subroutine

end program
