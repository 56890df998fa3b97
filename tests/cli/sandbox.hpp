#pragma once

#include <gmock/gmock.h>
#include <sys/types.h>

#include <functional>

#include "base/json.hpp"
#include "base/text.hpp"
#include "support/scratch_folder.hpp"

namespace gpubench::test {

struct Ending {
  int exit_code = 0;
  std::string out;
  std::string err;
};

// Runs the real gpubench in a scratch folder. Arguments are read by the shell.
class Sandbox : public testing::Test {
 protected:
  // From now on gpubench finds a fake runner for each API in the script (see fake_runner/main.cpp),
  // and an empty PCI bus.
  void use_fakes(const std::string& script);
  // The same, with one CUDA GPU called A.
  void use_fake_gpu(const std::string& rules = "");

  [[nodiscard]] pid_t start(const std::string& arguments) const;
  [[nodiscard]] Ending finish(pid_t process) const;
  [[nodiscard]] Ending run(const std::string& arguments) const { return finish(start(arguments)); }

  // The id of the first real device of that API and kind; empty if there is none.
  [[nodiscard]] std::string device_of(const std::string& api, const std::string& kind) const;

  // The only file in results/.
  [[nodiscard]] Json saved_report() const;
  // One column of its results, as text.
  [[nodiscard]] std::vector<std::string> column(const char* key) const;
  [[nodiscard]] std::vector<std::string> runner_log() const;
  [[nodiscard]] bool a_runner_is_alive() const;

  // False if it has not come true after many seconds.
  static bool eventually(const std::function<bool()>& condition);

  ScratchFolder folder;
  std::string program = GPUBENCH_PATH;
  // Shell commands that come before gpubench.
  std::string prelude;
};

}  // namespace gpubench::test
