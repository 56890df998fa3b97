#include <csignal>
#include <filesystem>
#include <span>
#include <tuple>

#include "cli/bandwidth_test.hpp"
#include "cli/command_line.hpp"
#include "cli/exit_code.hpp"
#include "dispatch/signal_watch.hpp"

int main(int argc, char** argv) {
  using namespace gpubench;
  // A closed pipe or a file-size limit is then an error that a write returns, not the end of the
  // run. An ignored SIGCHLD, which a parent can pass on, would hide how runners end.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  std::ignore = std::signal(SIGCHLD, SIG_DFL);

  Console console;
  try {
    const std::span words{argv, static_cast<std::size_t>(argc)};
    const std::vector<std::string> arguments(words.begin() + 1, words.end());
    if (normalized(std::filesystem::path{words.front()}.stem().string()) == bandwidth_test_name) {
      return bandwidth_test_command(arguments, console);
    }
    return execute(arguments, console);
  } catch (const Interrupted& interruption) {
    return exit_code::of_signal(interruption.signal());
  } catch (const InputError& error) {
    console.tell(Severity::error, error.what());
    return exit_code::bad_input;
  } catch (const std::exception& error) {
    console.tell(Severity::error, error.what());
    return exit_code::machine_failed;
  }
}
