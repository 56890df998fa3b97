#pragma once

#include <mutex>

#include "device/staging.hpp"
#include "machine/cpus.hpp"

namespace gpubench::library {

// One context's staged copy, for all threads of a program. Its threads and chunks are made at the
// first use, and then kept.
class SharedStaging : public Resource {
 public:
  struct Driver {
    std::function<std::unique_ptr<Device>()> open;
    // False once the program has reset the device or destroyed the context, which voids every
    // handle.
    std::function<bool(const HostBuffer& registered)> is_pinned;
    std::function<unsigned()> cpus = usable_cpus;
    // Called once on each thread that is started.
    std::function<void()> prepare_thread = [] {};
    // Makes the context the calling thread's for as long as the result lives.
    std::function<std::unique_ptr<Resource>()> enter_context = [] { return nullptr; };
  };

  enum class Outcome : std::uint8_t {
    copied,
    // Another thread is copying.
    busy,
    // Too few CPUs to gain from, or the system refuses the threads or the pinned memory.
    unavailable,
  };

  static constexpr unsigned fewest_cpus = 2;

  explicit SharedStaging(Driver driver);
  ~SharedStaging() override;

  // Never waits for another thread.
  Outcome use(const std::function<void(Staging&)>& copy);

  // Waits for a copy that is under way.
  void release();

  // Ends the threads if their context has been destroyed. Never waits for another thread.
  void forget_if_context_is_gone();

 private:
  struct Resources;

  void forget_if_reset();

  Driver driver_;
  std::mutex in_use_;
  std::unique_ptr<Resources> resources_;
  bool was_refused_ = false;
};

}  // namespace gpubench::library
