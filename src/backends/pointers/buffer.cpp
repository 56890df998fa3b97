#include "backends/pointers/buffer.hpp"

#include "core/size.hpp"

namespace gpubench {
namespace {

template <class T>
T* as(DeviceAddress address) {
  return static_cast<T*>(pointer_to(address));
}

struct Translation {
  jobs::Job operator()(const SquareKernel& kernel) const {
    jobs::Job job;
    with_element_type<jobs::Complex>(kernel.type, [&]<class T>(T /*zero*/) {
      job = jobs::Square<T>{.out = as<T>(kernel.out),
                            .in = as<T>(kernel.in),
                            .count = kernel.elements,
                            .is_tuned = kernel.method == Method::tuned};
    });
    return job;
  }

  jobs::Job operator()(const CopyKernel& kernel) const {
    return jobs::Copy{.out = as<unsigned char>(kernel.to),
                      .in = as<unsigned char>(kernel.from),
                      .count = kernel.bytes};
  }

  jobs::Job operator()(const ReadKernel& kernel) const {
    return jobs::Read{.sum = as<std::uint32_t>({kernel.sum}),
                      .words = as<std::uint32_t>({kernel.from}),
                      .bytes = kernel.bytes};
  }

  jobs::Job operator()(const WriteKernel& kernel) const {
    return jobs::Write{.words = as<std::uint32_t>({kernel.to}),
                       .bytes = kernel.bytes,
                       .first = kernel.first,
                       .step = kernel.step};
  }

  jobs::Job operator()(const EmptyKernel& /*kernel*/) const { return jobs::Empty{}; }

  jobs::Job operator()(const ChaseKernel& kernel) const {
    return jobs::Chase{.state = as<std::uint64_t>({kernel.state}),
                       .links = as<std::uint64_t>({kernel.links}),
                       .steps = kernel.steps};
  }
};

}  // namespace

PointerBuffer::PointerBuffer(void* pointer, std::size_t bytes, std::function<void(void*)> release)
    : owner_(pointer, std::move(release)) {
  if (pointer == nullptr) {
    throw OutOfMemory("the runtime could not allocate " + rounded_size(bytes));
  }
  bytes_ = {static_cast<std::byte*>(pointer), bytes};
}

void* pointer_to(DeviceAddress address) {
  return static_cast<PointerBuffer*>(address.buffer)->bytes().subspan(address.offset).data();
}

jobs::Job job_of(const Kernel& kernel) {
  return std::visit(Translation{}, kernel);
}

}  // namespace gpubench
