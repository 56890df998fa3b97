#include "library/shared_staging.hpp"

#include <system_error>
#include <tuple>

namespace gpubench::library {

struct SharedStaging::Resources {
  Resources(const Driver& driver, unsigned cpus)
      : device(driver.open()),
        witness(device->allocate_host(Memory::registered, 4 * kib)),
        staging(*device, cpus) {
    // All at once: trading chunks for larger ones would wait for the program's kernels each time.
    staging.reserve();
    staging.threads().run(staging.threads().size(), [&](std::size_t thread) {
      if (thread > 0) {
        driver.prepare_thread();
      }
    });
  }

  std::unique_ptr<Device> device;
  // A reset unregisters this page, and nobody else can be given its address.
  std::unique_ptr<HostBuffer> witness;
  Staging staging;
};

SharedStaging::SharedStaging(Driver driver) : driver_(std::move(driver)) {}

SharedStaging::~SharedStaging() = default;

SharedStaging::Outcome SharedStaging::use(const std::function<void(Staging&)>& copy) {
  const std::unique_lock lock(in_use_, std::try_to_lock);
  if (!lock) {
    return Outcome::busy;
  }
  const auto context = driver_.enter_context();
  forget_if_reset();
  if (!resources_) {
    const unsigned cpus = driver_.cpus();
    if (was_refused_ || cpus < fewest_cpus) {
      return Outcome::unavailable;
    }
    try {
      resources_ = std::make_unique<Resources>(driver_, cpus);
    } catch (const std::runtime_error&) {
      // The plain copy needs none of this, and reports a device that is broken.
      was_refused_ = true;
      return Outcome::unavailable;
    }
  }
  try {
    copy(resources_->staging);
  } catch (...) {
    // This also waits for the chunks that are still on their way.
    resources_.reset();
    throw;
  }
  return Outcome::copied;
}

void SharedStaging::release() {
  const std::scoped_lock lock(in_use_);
  forget_if_reset();
  if (resources_) {
    const auto context = driver_.enter_context();
    resources_.reset();
  }
  was_refused_ = false;
}

void SharedStaging::forget_if_context_is_gone() {
  if (const std::unique_lock lock(in_use_, std::try_to_lock); lock) {
    forget_if_reset();
  }
}

void SharedStaging::forget_if_reset() {
  if (resources_ && !driver_.is_pinned(*resources_->witness)) {
    resources_->staging.threads().stop();
    // The reset has freed the chunks and queues, and their handles may be somebody else's by now.
    std::ignore = resources_.release();
  }
}

}  // namespace gpubench::library
