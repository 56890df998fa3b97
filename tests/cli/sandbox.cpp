#include "sandbox.hpp"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "base/descriptor.hpp"
#include "base/json.hpp"
#include "base/stopwatch.hpp"
#include "machine/system_files.hpp"

namespace gpubench::test {
namespace {

std::vector<std::string> lines_of(std::string_view text) {
  auto lines = split(text, '\n');
  lines.pop_back();
  return lines;
}

}  // namespace

void Sandbox::use_fakes(const std::string& script) {
  folder.write("script.json", script);
  std::filesystem::create_directory(folder.path("runners"));
  const Json apis = Json::parse(script);
  for (const auto& api : apis.items()) {
    std::filesystem::create_symlink(FAKE_RUNNER_PATH,
                                    folder.path("runners/gpubench-runner-" + api.key()));
  }
  prelude += "export GPUBENCH_RUNNER_DIR=runners GPUBENCH_FSROOT=root; unset CUDA_VISIBLE_DEVICES;";
}

void Sandbox::use_fake_gpu(const std::string& rules) {
  use_fakes(R"({"cuda": {"devices": [{"name": "A"}], "rules": [)" + rules + "]}}");
}

pid_t Sandbox::start(const std::string& arguments) const {
  const std::string command =
      fmt::format(R"(cd "$1" && exec >stdout 2>stderr; {} exec "$0" {})", prelude, arguments);
  const std::string directory = folder.path();
  const pid_t process = checked(fork(), "forking");
  if (process == 0) {
    execl("/bin/sh", "sh", "-c", command.c_str(), program.c_str(), directory.c_str(), nullptr);
    _exit(127);
  }
  return process;
}

Ending Sandbox::finish(pid_t process) const {
  int status = 0;
  checked(waitpid(process, &status, 0), "waiting");
  return {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
          .out = folder.read("stdout"),
          .err = folder.read("stderr")};
}

std::string Sandbox::device_of(const std::string& api, const std::string& kind) const {
  const Json plan =
      Json::parse(run("--dry-run --format json --benchmark d2d --device " + kind).out);
  for (const Json& row : plan["cases"]) {
    if (row["device"].get<std::string>().starts_with(api)) {
      return row["device"];
    }
  }
  return "";
}

Json Sandbox::saved_report() const {
  const auto files = folder.names_in("results");
  EXPECT_EQ(files.size(), 1);
  return Json::parse(folder.read("results/" + files.at(0)));
}

std::vector<std::string> Sandbox::column(const char* key) const {
  const Json report = saved_report();
  std::vector<std::string> cells;
  for (const Json& row : report.at("results")) {
    cells.push_back(row.at(key).is_string() ? row.at(key).get<std::string>() : row.at(key).dump());
  }
  return cells;
}

std::vector<std::string> Sandbox::runner_log() const {
  return lines_of(folder.read("runner.log"));
}

bool Sandbox::a_runner_is_alive() const {
  return std::ranges::any_of(lines_of(folder.read("runner.pids")), [](const std::string& process) {
    const auto state = SystemFiles("/").field("/proc/" + process + "/status", "State");
    return state && !state->starts_with('Z');
  });
}

bool Sandbox::eventually(const std::function<bool()>& condition) {
  for (const Stopwatch waited; waited.seconds() < 30;) {
    if (condition()) {
      return true;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

}  // namespace gpubench::test
