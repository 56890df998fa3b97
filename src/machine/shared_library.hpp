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

  // Null if there is no such function. The address stays valid after this object is gone.
  template <class Function>
  [[nodiscard]] Function* find(const char* function) const {
    return std::bit_cast<Function*>(handle_ ? dlsym(handle_.get(), function) : nullptr);
  }

  // For a C function that returns 0 on success; false too if there is no such function. The
  // arguments must have exactly the parameters' types.
  template <class... Parameters>
  [[nodiscard]] bool call(const char* function, Parameters... arguments) const {
    const auto address = find<int(Parameters...)>(function);
    return address != nullptr && address(arguments...) == 0;
  }

 private:
  std::unique_ptr<void, int (*)(void*)> handle_;
};

}  // namespace gpubench
