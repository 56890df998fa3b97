#include "backends/pointers/buffer.hpp"

#include "base/size.hpp"

namespace gpubench {
namespace {

template <class T>
T* as(DeviceAddress address) {
  return static_cast<T*>(pointer_to(address));
}

struct Translation {
  launches::Launch operator()(const SquareKernel& kernel) const {
    launches::Launch launch;
    with_element_type<launches::Complex>(kernel.type, [&]<class T>(T /*zero*/) {
      launch = launches::Square<T>{.out = as<T>(kernel.out),
                                   .in = as<T>(kernel.in),
                                   .count = kernel.elements,
                                   .is_tuned = kernel.method == Method::tuned};
    });
    return launch;
  }

  launches::Launch operator()(const CopyKernel& kernel) const {
    return launches::Copy{.out = as<unsigned char>(kernel.to),
                          .in = as<unsigned char>(kernel.from),
                          .count = kernel.bytes};
  }

  launches::Launch operator()(const ReadKernel& kernel) const {
    return launches::Read{.sum = as<std::uint32_t>({kernel.sum}),
                          .words = as<std::uint32_t>({kernel.from}),
                          .bytes = kernel.bytes};
  }

  launches::Launch operator()(const WriteKernel& kernel) const {
    return launches::Write{.words = as<std::uint32_t>(kernel.to),
                           .bytes = kernel.bytes,
                           .first = kernel.first,
                           .step = kernel.step};
  }

  launches::Launch operator()(const EmptyKernel& /*kernel*/) const { return launches::Empty{}; }

  launches::Launch operator()(const ChaseKernel& kernel) const {
    return launches::Chase{.state = as<std::uint64_t>({kernel.state}),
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

launches::Launch launch_of(const Kernel& kernel) {
  return std::visit(Translation{}, kernel);
}

}  // namespace gpubench
