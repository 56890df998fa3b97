#include <filesystem>
#include <span>

#include "cli/bandwidth_test.hpp"
#include "cli/command_line.hpp"
#include "shell/program.hpp"

int main(int argc, char** argv) {
  using namespace gpubench;
  prepare_process();
  Console console;
  return run_reporting_errors(console, [&] {
    const std::span words{argv, static_cast<std::size_t>(argc)};
    std::vector<std::string> arguments(words.begin() + 1, words.end());
    if (normalized(std::filesystem::path{words.front()}.stem().string()) == bandwidth_test_name) {
      arguments.emplace(arguments.begin(), bandwidth_test_name);
    }
    return execute(arguments, console);
  });
}
