#pragma once

#include <dlfcn.h>

#include <bit>
#include <memory>
#include <string>

namespace gpubench {

// A driver's library, if it is there.
class SharedLibrary {
 public:
  // Drivers start threads, so their code must stay mapped.
  explicit SharedLibrary(const std::string& name)
      : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE), dlclose) {}

  // For a C function that returns 0 on success; false too if there is no such function. The
  // arguments must have exactly the parameters' types.
  template <class... Parameters>
  [[nodiscard]] bool call(const char* function, Parameters... arguments) const {
    const void* const address = handle_ ? dlsym(handle_.get(), function) : nullptr;
    return address != nullptr && std::bit_cast<int (*)(Parameters...)>(address)(arguments...) == 0;
  }

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

}  // namespace gpubench
