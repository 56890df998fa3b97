// A host that gives the runner too little CPU time fails the run, and no GPU is blamed.

#include <fmt/format.h>

#include <csignal>
#include <future>
#include <thread>

#include "base/json.hpp"
#include "machine/system_files.hpp"
#include "sandbox.hpp"

namespace gpubench::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class StarvedRuns : public Sandbox {
 protected:
  // An idle card, as a starved runner finds it.
  static constexpr const char* starved =
      R"("reply": "skipped", "starved": true, "under_load": {"link_generation": 1, "link_width": 1})";

  void use_gpus(const std::string& rule) {
    use_fakes(R"({"cuda": {"devices": [{"name": "A", "facts":
        {"link_max_generation": 5, "link_max_width": 16}}], "rules": [{)" +
              rule + "}]}}");
  }

  static void expect_only_the_host_is_blamed(const Json& report) {
    std::vector<std::string> errors;
    for (const Json& finding : report["findings"]) {
      if (finding["severity"] != "info") {
        EXPECT_EQ(finding["device"], nullptr) << finding;
      }
      if (finding["severity"] == "error") {
        errors.push_back(finding["code"]);
      }
    }
    EXPECT_THAT(errors, ElementsAre("cpu_starved"));
  }
};

TEST_F(StarvedRuns, AreTriedInEveryRoundAndThenHaveNoFigureAndMeetNoExpectation) {
  use_gpus(starved);
  folder.write("spec.json",
               R"({"benchmarks": [{"benchmark": "h2d", "expect": {"min_gb_per_s": 1}}]})");
  const Ending ending = run("run spec.json");
  EXPECT_EQ(ending.exit_code, 3);
  EXPECT_THAT(ending.err, HasSubstr("1 case could not be measured, and no device is to blame"));
  EXPECT_EQ(std::ranges::count(runner_log(), "A h2d/pinned/api/256MiB"), 3);
  EXPECT_THAT(column("gb_per_s"), ElementsAre("null"));
  EXPECT_THAT(column("starved"), ElementsAre("true"));
  expect_only_the_host_is_blamed(saved_report());
}

TEST_F(StarvedRuns, InTheFirstRoundKeepTheOthersAndWarn) {
  use_gpus(std::string{starved} + R"(, "launch": 1)");
  const Ending ending = run("--benchmark d2d");
  EXPECT_EQ(ending.exit_code, 0);
  EXPECT_THAT(ending.err, HasSubstr("warning: a round gave no figure: scripted reason"));
  EXPECT_EQ(saved_report()["results"][0]["rounds"].size(), 2);
  EXPECT_THAT(column("starved"), ElementsAre("false"));
}

TEST_F(StarvedRuns, InTheMiddleRoundKeepTheOthers) {
  use_gpus(std::string{starved} + R"(, "launch": 2)");
  EXPECT_EQ(run("--benchmark d2d").exit_code, 0);
  EXPECT_EQ(saved_report()["results"][0]["rounds"].size(), 2);
}

TEST_F(StarvedRuns, FailCompareAndFleetWithoutNamingAGpu) {
  use_gpus(std::string{starved} + R"(, "launch": 4, "case": "d2d/api/1MiB")");
  const std::string exports = prelude;
  for (const std::string host : {"a", "b", "c", "d"}) {
    prelude = fmt::format("{}export GPUBENCH_HOST_NAME={};", exports, host);
    const Ending ending =
        run("--benchmark d2d --size 1MiB,2MiB --rounds 1 --output " + host + ".json");
    ASSERT_EQ(ending.exit_code, host == "d" ? 3 : 0) << ending.err;
  }
  const Ending compared = run("compare a.json d.json --format json");
  EXPECT_NE(compared.exit_code, 0);
  EXPECT_THAT(compared.out, HasSubstr("too little CPU time"));
  EXPECT_THAT(compared.out, testing::Not(HasSubstr("d2d/api/1MiB")));

  const Ending fleet = run("fleet a.json b.json c.json d.json --format json");
  EXPECT_NE(fleet.exit_code, 0);
  const Json outliers = Json::parse(fleet.out)["outliers"];
  ASSERT_EQ(outliers.size(), 1);
  EXPECT_EQ(outliers[0]["host"], "d");
  EXPECT_EQ(outliers[0]["device"], nullptr);
}

TEST_F(StarvedRuns, AreWhatARealRunnerGivesThatIsStoppedAgainAndAgain) {
  // The second pause is too short to make a sleeping thread late.
  for (const auto pause : {50'000us, 900us}) {
    std::filesystem::remove_all(folder.path("results"));
    folder.write("spec.json", R"({"devices": "host", "rounds": 1, "batch_seconds": 0.15,
                                  "benchmarks": [{"benchmark": "d2d", "size": "1MiB"}]})");
    const pid_t process = start("run spec.json");
    const std::string children = fmt::format("/proc/{0}/task/{0}/children", process);
    const bool can_find_the_runner = SystemFiles("/").read(children).has_value();
    auto ending = std::async(std::launch::async, [&] { return finish(process); });
    while (ending.wait_for(pause / 5) == std::future_status::timeout) {
      if (const auto runner = parse_unsigned(trim(SystemFiles("/").read(children).value_or("")))) {
        kill(static_cast<pid_t>(*runner), SIGSTOP);
        std::this_thread::sleep_for(pause);
        kill(static_cast<pid_t>(*runner), SIGCONT);
      }
    }
    if (!can_find_the_runner) {
      GTEST_SKIP() << "this kernel does not list a process's children";
    }
    EXPECT_EQ(ending.get().exit_code, 3);
    EXPECT_THAT(column("reason"), Each(HasSubstr("stopped or frozen")));
    expect_only_the_host_is_blamed(saved_report());
  }
}

TEST_F(StarvedRuns, AreWhatATimeOutIsIfTheRunnerWasStoppedAndFailTheRunEvenOnce) {
  use_gpus(R"("launch": 1, "do": "stop")");
  const Ending ending = run("--benchmark d2d --timeout 1");
  EXPECT_EQ(ending.exit_code, 3);
  EXPECT_THAT(ending.err, HasSubstr("was stopped or kept off the CPU for most of that time"));
  EXPECT_THAT(column("status"), ElementsAre("ok"));
  expect_only_the_host_is_blamed(saved_report());
}

}  // namespace
}  // namespace gpubench::test
