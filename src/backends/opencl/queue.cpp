#include "backends/opencl/queue.hpp"

#include <tuple>
#include <utility>

#include "base/size.hpp"

namespace gpubench::opencl {
namespace {

constexpr std::size_t packet_bytes = 16;
constexpr std::size_t group_items = 256;
constexpr std::size_t naive_group_side = 5;
// clFinish succeeds even if commands were aborted, and an aborted command looks fast. Only its
// event tells, but an event for every command would slow the small ones, so one command in so many
// is checked. The number is prime, so that each command of a repeating cycle gets its turn.
constexpr std::size_t commands_per_check = 17;

const cl::Buffer& handle_of(DeviceBuffer* buffer) {
  return static_cast<ClBuffer*>(buffer)->handle;
}

// The size of a launch: at least so many work-items, in groups of that shape.
struct Range {
  std::size_t items = 1;
  std::size_t width = 1;
  std::size_t height = 1;
};

Range range_for(const BuiltKernel& built, std::size_t bytes, std::size_t bytes_per_item) {
  return {.items = round_up(bytes, bytes_per_item) / bytes_per_item,
          .width = std::min({group_items, built.largest_group, built.largest_sides.at(0)})};
}

class InOrderQueue final : public Queue {
 public:
  InOrderQueue(cl::CommandQueue queue, Programs& programs)
      : queue_(std::move(queue)), programs_(&programs) {}
  ~InOrderQueue() override { std::ignore = queue_.finish(); }

  void upload(DeviceAddress to, std::span<const std::byte> from) override {
    check(queue_.enqueueWriteBuffer(handle_of(to.buffer), CL_FALSE, to.offset, from.size(),
                                    from.data(), nullptr, next_event()),
          "copying to the device");
  }

  void download(std::span<std::byte> to, DeviceAddress from) override {
    check(queue_.enqueueReadBuffer(handle_of(from.buffer), CL_FALSE, from.offset, to.size(),
                                   to.data(), nullptr, next_event()),
          "copying from the device");
  }

  void copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) override {
    check(queue_.enqueueCopyBuffer(handle_of(from.buffer), handle_of(to.buffer), from.offset,
                                   to.offset, bytes, nullptr, next_event()),
          "copying on the device");
  }

  void launch(const Kernel& kernel) override {
    std::visit([this](const auto& which) { start(which); }, kernel);
  }

  void gather(const GatherKernel& kernel) override {
    start_on_words(
        {"gather_uint4", "gather_uint", "gather_uchar"},
        {.to = kernel.to, .from = kernel.from, .bytes = kernel.pieces * kernel.piece_bytes},
        kernel.piece_bytes, handle_of(kernel.places), cl_ulong{kernel.piece_bytes});
  }

  void copy_rows(const RowCopy& rows) override {
    using Triple = std::array<cl::size_type, 3>;
    const std::size_t pitch = rows.pitch;
    const Triple region{rows.row_bytes, rows.rows, 1};
    const auto buffer = [](const CopyEnd& end) { return handle_of(end.on_device().buffer); };
    const auto origin = [&](const CopyEnd& end) {
      const std::size_t offset = end.is_on_host() ? 0 : end.on_device().offset;
      return Triple{offset % pitch, offset / pitch, 0};
    };
    const auto& [to, from] = std::pair{rows.to, rows.from};
    if (from.is_on_host()) {
      check(queue_.enqueueWriteBufferRect(buffer(to), CL_FALSE, origin(to), origin(from), region,
                                          pitch, 0, pitch, 0, from.on_host().data(), nullptr,
                                          next_event()),
            "copying rows to the device");
    } else if (to.is_on_host()) {
      check(queue_.enqueueReadBufferRect(buffer(from), CL_FALSE, origin(from), origin(to), region,
                                         pitch, 0, pitch, 0, to.on_host().data(), nullptr,
                                         next_event()),
            "copying rows from the device");
    } else {
      check(queue_.enqueueCopyBufferRect(buffer(from), buffer(to), origin(from), origin(to), region,
                                         pitch, 0, pitch, 0, nullptr, next_event()),
            "copying rows on the device");
    }
  }

  void fill(const PatternRange& range) override {
    try {
      start_on_pattern("fill_words", range);
    } catch (const DeviceError& error) {
      // These kernels need 64-bit integers, and copies can be measured without them.
      if (error.native_code() == CL_BUILD_PROGRAM_FAILURE) {
        throw Unsupported(error.what(), error.native_code());
      }
      throw;
    }
  }

  void compare(const PatternRange& range, DeviceBuffer& tally) override {
    start_on_pattern("compare_words", range, handle_of(&tally));
  }

  void flush() override { check(queue_.flush(), "submitting work to the device"); }

  void wait() override {
    check(queue_.finish(), "waiting for the device");
    for (const cl::Event& event : std::exchange(checked_events_, {})) {
      require_completed(event);
    }
  }

  // By the first and last commands' own events, since drivers differ on what time a marker gets.
  double time_on_device(const std::function<void()>& enqueue) override {
    span_.emplace();
    enqueue();
    wait();
    const Span span = std::exchange(span_, std::nullopt).value();
    const cl_ulong start = timestamp(span.first, CL_PROFILING_COMMAND_START);
    const cl_ulong end =
        timestamp(span.last() == nullptr ? span.first : span.last, CL_PROFILING_COMMAND_END);
    return static_cast<double>(static_cast<cl_long>(end - start)) / 1e9;
  }

 private:
  struct Span {
    cl::Event first;
    cl::Event last;
  };

  cl::Event* next_event() {
    if (!span_) {
      return commands_++ % commands_per_check == 0 ? &checked_events_.emplace_back() : nullptr;
    }
    return span_->first() == nullptr ? &span_->first : &span_->last;
  }

  static void require_completed(const cl::Event& event) {
    // It is null if the command was refused.
    if (event() != nullptr) {
      if (const auto status = query<cl_int>(event, CL_EVENT_COMMAND_EXECUTION_STATUS); status < 0) {
        throw DeviceError("the device aborted a command: " + describe(status), status);
      }
    }
  }

  static cl_ulong timestamp(const cl::Event& event, cl_profiling_info which) {
    require_completed(event);
    cl_ulong nanoseconds = 0;
    check(event.getProfilingInfo(which, &nanoseconds), "reading an event's time");
    return nanoseconds;
  }

  BuiltKernel& kernel_named(const char* name, Program program = Program::memory) {
    const std::pair key{std::string_view{name}, program};
    if (!kernels_.contains(key)) {
      kernels_.emplace(key, programs_->make_kernel(name, program));
    }
    return kernels_.at(key);
  }

  void start_on_pattern(const char* name, const PatternRange& range, const auto&... first) {
    BuiltKernel& built = kernel_named(name, Program::patterns);
    const patterns::Recipe& recipe = range.recipe;
    enqueue(built, range_for(built, range.bytes, sizeof(patterns::Word)), first...,
            handle_of(range.start.buffer), cl_ulong{range.start.offset}, cl_ulong{range.bytes},
            cl_ulong{recipe.seed}, cl_ulong{recipe.start}, static_cast<cl_uint>(recipe.kind),
            static_cast<cl_uint>(recipe.is_squared), static_cast<cl_uint>(recipe.is_inverted));
  }

  void enqueue(BuiltKernel& built, const Range& range, const auto&... arguments) {
    [[maybe_unused]] cl_uint index = 0;  // NOLINT(misc-const-correctness): with no arguments
    (check(built.kernel.setArg(index++, arguments), "passing an argument to a kernel"), ...);
    const std::size_t columns = round_up(range.items, range.width * range.height) / range.height;
    const cl_int status =
        queue_.enqueueNDRangeKernel(built.kernel, cl::NullRange, {columns, range.height},
                                    {range.width, range.height}, nullptr, next_event());
    if (status == CL_INVALID_GLOBAL_WORK_SIZE && columns > UINT32_MAX) {
      throw Unsupported("this size needs more work-items than the device can count");
    }
    check(status, "launching a kernel");
  }

  void start(const SquareKernel& kernel) {
    const bool is_tuned = kernel.method == Method::tuned;
    BuiltKernel& built =
        kernel_named(is_tuned ? "square_packets" : "square_elements", square_program(kernel.type));
    const std::size_t element = element_bytes(kernel.type);
    Range range = range_for(built, kernel.elements * element, is_tuned ? packet_bytes : element);
    if (kernel.method == Method::naive) {
      if (built.largest_group < naive_group_side * naive_group_side ||
          std::min(range.width, built.largest_sides.at(1)) < naive_group_side) {
        throw Unsupported("the device cannot run work-groups of 5 x 5");
      }
      range.width = range.height = naive_group_side;
    }
    enqueue(built, range, handle_of(kernel.out.buffer), cl_ulong{kernel.out.offset / element},
            handle_of(kernel.in.buffer), cl_ulong{kernel.in.offset / element},
            cl_ulong{kernel.elements});
  }

  // The kernels are for words of 16, 4 and 1 bytes. It takes the widest that both offsets and
  // `unit` are multiples of.
  void start_on_words(const std::array<const char*, 3>& kernels, const CopyKernel& copy,
                      std::size_t unit, const auto&... last) {
    constexpr std::array words{16U, 4U, 1U};
    const auto word = std::ranges::find_if(words, [&](unsigned bytes) {
      return (copy.to.offset | copy.from.offset | unit) % bytes == 0;
    });
    BuiltKernel& built = kernel_named(kernels.at(static_cast<std::size_t>(word - words.begin())));
    enqueue(built, range_for(built, copy.bytes, *word), handle_of(copy.to.buffer),
            cl_ulong{copy.to.offset}, handle_of(copy.from.buffer), cl_ulong{copy.from.offset},
            cl_ulong{copy.bytes}, last...);
  }

  void start(const CopyKernel& kernel) {
    start_on_words({"copy_uint4", "copy_uint", "copy_uchar"}, kernel, 0);
  }

  // A CPU runs a group's work-items one after the other, so there each group has just one.
  void start_passes(const ReadKernel& kernel) {
    BuiltKernel& built = kernel_named("sum_passes");
    const std::size_t width =
        built.is_on_a_cpu ? 1 : std::min(built.largest_group, built.largest_sides.at(0));
    enqueue(built, {.items = built.compute_units * width, .width = width}, handle_of(kernel.sum),
            handle_of(kernel.from), cl_ulong{kernel.bytes / packet_bytes}, cl_ulong{kernel.passes});
  }

  void start(const ReadKernel& kernel) {
    if (kernel.passes > 1) {
      start_passes(kernel);
      return;
    }
    BuiltKernel& built = kernel_named("sum_words");
    enqueue(built, range_for(built, kernel.bytes, packet_bytes * read_loads), handle_of(kernel.sum),
            handle_of(kernel.from), cl_ulong{kernel.bytes});
  }

  void start(const WriteKernel& kernel) {
    BuiltKernel& built = kernel_named("write_ramp");
    enqueue(built, range_for(built, kernel.bytes, packet_bytes), handle_of(kernel.to.buffer),
            cl_ulong{kernel.to.offset}, cl_ulong{kernel.bytes}, kernel.first, kernel.step);
  }

  void start(const EmptyKernel& /*kernel*/) { enqueue(kernel_named("do_nothing"), {}); }

  void start(const ChaseKernel& kernel) {
    enqueue(kernel_named("follow_links"), {}, handle_of(kernel.state), handle_of(kernel.links),
            cl_ulong{kernel.steps});
  }

  cl::CommandQueue queue_;
  Programs* programs_;
  std::map<std::pair<std::string_view, Program>, BuiltKernel> kernels_;
  std::optional<Span> span_;
  std::size_t commands_ = 0;
  std::vector<cl::Event> checked_events_;
};

}  // namespace

std::unique_ptr<Queue> wrap_queue(cl::CommandQueue queue, Programs& programs) {
  return std::make_unique<InOrderQueue>(std::move(queue), programs);
}

}  // namespace gpubench::opencl
