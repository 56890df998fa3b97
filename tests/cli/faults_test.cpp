#include <csignal>
#include <thread>

#include "base/json.hpp"
#include "sandbox.hpp"

namespace gpubench::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* three_cases = "--benchmark d2d --size 1KiB,2KiB,3KiB --rounds 2";

class Faults : public Sandbox {
 protected:
  void expect_to_cost_one_case(const std::string& behaviour, const std::string& reason) {
    use_fake_gpu(R"({"case": "d2d/api/2KiB", )" + behaviour + "}");
    const Ending ending = run(std::string{three_cases} + " --timeout 2");
    EXPECT_EQ(ending.exit_code, 3);
    EXPECT_THAT(column("status"), ElementsAre("ok", "failed", "ok"));
    EXPECT_THAT(column("reason").at(1), HasSubstr(reason));
    EXPECT_EQ(column("gb_per_s").at(1), "null");
    EXPECT_THAT(ending.err, HasSubstr(reason));
    EXPECT_EQ(saved_report()["results"][2]["rounds"].size(), 2);
    EXPECT_EQ(std::ranges::count(runner_log(), "A d2d/api/2KiB"), 1);
    EXPECT_TRUE(eventually([&] { return !a_runner_is_alive(); }));
  }

  Ending signal_when_hanging(int signal) {
    const pid_t process = start(three_cases);
    EXPECT_TRUE(eventually([&] { return contains(runner_log(), "hanging"); }));
    kill(process, signal);
    Ending ending = finish(process);
    EXPECT_TRUE(eventually([&] { return !a_runner_is_alive(); }));
    EXPECT_EQ(saved_report()["complete"], false);
    return ending;
  }
};

TEST_F(Faults, WrongDataCostsOneCase) {
  expect_to_cost_one_case(R"("fault": "drops_tail")",
                          "wrong data in d2d/api/2KiB at offset 2047: expected 0x");
  EXPECT_EQ(column("verified").at(1), "false");
}

TEST_F(Faults, WrongDataNamesTheCardsTheWordsAndTheBits) {
  use_fakes(R"({"cuda": {"devices": [{"name": "A", "pci": "0000:3b:00.0", "uuid": "GPU-a"},
                                     {"name": "B", "pci": "0000:5d:00.0", "uuid": "GPU-b"}],
                         "rules": [{"device": 1, "fault": "flips_a_bit"}]}})");
  EXPECT_EQ(run("--benchmark p2p --size 2KiB --rounds 1").exit_code, 3);
  EXPECT_THAT(
      column("reason").at(1),
      testing::EndsWith("; 1 wrong word of 64 bits, in bit 0 (in the peer's memory, after a "
                        "timed batch); the device is cuda:1 (B, 0000:5d:00.0, GPU-b), and "
                        "the peer cuda:0 (A, 0000:3b:00.0, GPU-a)"));
}

TEST_F(Faults, RepetitionsThatAreDroppedOrCutShortFailEveryBenchmarkThatMovesData) {
  use_fakes(R"({"cuda": {}})");
  for (const std::string fault :
       {"drops_every_second", "drops_every_tenth", "drops_all_but_the_first",
        "mostly_moves_the_head", "mostly_moves_the_tail"}) {
    folder.write("script.json", R"({"cuda": {"devices": [{"name": "A"}, {"name": "B"}],
        "rules": [{"device": 0, "fault": ")" +
                                    fault + R"("}]}})");
    const Ending ending =
        run("--benchmark h2d,d2h,duplex,d2d,p2p,p2p_duplex,square,read,write,round_trip "
            "--memory pinned --size 32KiB --rounds 1 --format json --output none");
    EXPECT_EQ(ending.exit_code, 3);
    const Json rows = Json::parse(ending.out)["results"];
    ASSERT_EQ(rows.size(), 20);
    for (const Json& row : rows) {
      EXPECT_EQ(row["verified"], row["device"] != "cuda:0") << fault << ": " << row["case"];
    }
  }
}

TEST_F(Faults, AnErrorOfTheApiCostsOneCaseAndTheRunner) {
  expect_to_cost_one_case(R"("fault": "reports_an_error")", "on fire");
  EXPECT_EQ(std::ranges::count(runner_log(), "start cuda"), 3);
}

TEST_F(Faults, ACrashCostsOneCase) {
  expect_to_cost_one_case(R"("do": "crash")", "killed by signal 9");
  EXPECT_THAT(column("reason").at(1), HasSubstr("last words"));
}

TEST_F(Faults, AHangNamesTheCardThatWasBeingOpened) {
  expect_to_cost_one_case(R"("stage": "opening", "do": "hang")", "after 2 s while opening cuda:0");
}

TEST_F(Faults, WhatWasReadOfTheCardOutlivesACrash) {
  use_fake_gpu(R"({"do": "crash", "under_load": {"throttle_reasons": ["power_brake"]}})");
  const Ending ending = run("--benchmark d2d");
  EXPECT_EQ(ending.exit_code, 3);
  EXPECT_THAT(ending.out, HasSubstr("warning (throttled): cuda:0"));
}

TEST_F(Faults, ARunnerThatCannotStartGetsTheRemedyForItsCause) {
  const auto expect_remedy = [&](const std::string& rule, const char* remedy) {
    std::filesystem::remove_all(folder.path("runners"));
    use_fake_gpu(R"({"case": "discovery", )" + rule + "}");
    EXPECT_THAT(run("--device cuda").err, HasSubstr(remedy)) << rule;
  };
  const std::string missing =
      R"("do": "exit", "text": "x: libhwloc.so.15: cannot open shared object file")";
  expect_remedy(missing + R"(, "status": 127)", "install that library");
  expect_remedy(missing + R"(, "status": 1)", "check the driver");
  expect_remedy(R"("do": "send", "text": "{\"gpubench_version\": \"9\"}\n")",
                "install both together");
  expect_remedy(R"("do": "exit", "text": "this is from gpubench")", "check the driver");
}

TEST_F(Faults, EndlessProgressDoesNotPutOffTheTimeOut) {
  expect_to_cost_one_case(R"("do": "report_progress_for_ever")", "timed out after 2 s");
}

TEST_F(Faults, ACardThatIsTakenBetweenRoundsFails) {
  use_fakes(R"({"cuda": {"devices": [{"name": "A", "problem_from_launch": 2,
                                      "problem": {"cause": "it is busy", "is_fault": true}}]}})");
  EXPECT_EQ(run("--benchmark d2d").exit_code, 3);
  EXPECT_THAT(column("reason"), ElementsAre(HasSubstr("it is busy")));
}

TEST_F(Faults, GivingUpKeepsTheRoundsThatTheOtherCasesHave) {
  use_fake_gpu(R"({"launch": 1}, {"do": "crash"})");
  EXPECT_EQ(run("--benchmark d2d --size 1..8").exit_code, 3);
  EXPECT_THAT(column("status"), ElementsAre("failed", "failed", "failed", "ok"));
}

TEST_F(Faults, AQuietExitCostsOneCase) {
  expect_to_cost_one_case(R"("do": "exit")", "exited with status 0 while measuring");
}

TEST_F(Faults, AHangCostsOneCaseAndLeavesNoHelper) {
  expect_to_cost_one_case(R"("do": "hang_with_helper")", "timed out after 2 s");
}

TEST_F(Faults, GarbageCostsOneCase) {
  expect_to_cost_one_case(R"("do": "send", "text": "{]\n")", "not in the protocol");
}

TEST_F(Faults, AnEndlessLineCostsOneCase) {
  expect_to_cost_one_case(R"("do": "flood", "descriptor": 3)", "it has no end");
}

TEST_F(Faults, EndlessChatterDoesNotPutOffTheTimeOut) {
  expect_to_cost_one_case(R"("do": "flood", "descriptor": 1)", "timed out after 2 s");
}

TEST_F(Faults, AnAnswerForAnotherCaseIsNotTaken) {
  expect_to_cost_one_case(
      R"("do": "send", "text": "{\"serial\": 1, \"outcomes\": [], \"errors\": [], )"
      R"(\"lap\": {\"seconds\": 0, \"gpus\": []}, )"
      R"(\"readiness\": {\"refusal\": \"\", \"communicator_id\": \"\"}}\n")",
      "answered for another case");
}

TEST_F(Faults, AFailureInALaterRoundVoidsTheCase) {
  use_fake_gpu(R"({"case": "d2d/api/2KiB", "launch": 2, "fault": "flips_a_bit"})");
  EXPECT_EQ(run(three_cases).exit_code, 3);
  EXPECT_EQ(column("rounds").at(1), "[]");
}

TEST_F(Faults, ASkipInALaterRoundKeepsTheEarlierOnesAndWarns) {
  use_fake_gpu(R"({"case": "d2d/api/2KiB", "launch": 2, "reply": "skipped"})");
  const Ending ending = run(three_cases);
  EXPECT_EQ(ending.exit_code, 0);
  EXPECT_THAT(column("status"), Each("ok"));
  EXPECT_THAT(ending.err, HasSubstr("has only 1 of 2 rounds"));
}

TEST_F(Faults, MeasuringNothingFails) {
  use_fake_gpu(R"({"reply": "skipped"})");
  const Ending ending = run(three_cases);
  EXPECT_EQ(ending.exit_code, 3);
  EXPECT_THAT(ending.err, HasSubstr("nothing was measured: scripted reason"));
}

TEST_F(Faults, ThreeFailuresInARowGiveUpOnThatDeviceAlone) {
  use_fakes(R"({"cuda": {"devices": [{"name": "A"}, {"name": "B"}],
                         "rules": [{"device": 0, "do": "crash"}]}})");
  EXPECT_EQ(run("--benchmark d2d --size 1..8").exit_code, 3);
  EXPECT_THAT(column("status"),
              ElementsAre("failed", "failed", "failed", "failed", "ok", "ok", "ok", "ok"));
  EXPECT_THAT(column("reason").at(3), HasSubstr("gave up on cuda:0 after 3 failures"));
  EXPECT_THAT(runner_log(), testing::Not(Contains("A d2d/api/8B")));
}

TEST_F(Faults, ASuccessBetweenFailuresStartsTheCountAgain) {
  use_fake_gpu(R"({"case": "d2d/api/4B"}, {"case": "d2d/api/32B"}, {"do": "crash"})");
  EXPECT_EQ(run("--benchmark d2d --size 1..32").exit_code, 3);
  EXPECT_THAT(column("status"), ElementsAre("failed", "failed", "ok", "failed", "failed", "ok"));
}

TEST_F(Faults, AVanishedCardsNeighbourIsNotMeasuredInItsName) {
  use_fakes(R"({"cuda": {"devices": [{"name": "A", "uuid": "a", "vanishes_at_launch": 2},
                                     {"name": "A", "uuid": "b"}]}})");
  EXPECT_EQ(run("--benchmark d2d").exit_code, 3);
  EXPECT_THAT(column("reason"), ElementsAre(HasSubstr("vanished"), "null"));
}

TEST_F(Faults, AHangInARoundsDiscoveryCostsOneCase) {
  use_fake_gpu(R"({"case": "discovery", "launch": 2, "do": "hang"})");
  EXPECT_EQ(run(std::string{three_cases} + " --timeout 2").exit_code, 3);
  EXPECT_THAT(column("status"), ElementsAre("failed", "ok", "ok"));
}

TEST_F(Faults, ACrashInTheFirstDiscoveryFailsTheRunButLosesNoCase) {
  use_fake_gpu(R"({"case": "discovery", "launch": 1, "do": "crash"})");
  EXPECT_EQ(run(three_cases).exit_code, 3);
  EXPECT_THAT(column("status"), ElementsAre("ok", "ok", "ok"));
}

TEST_F(Faults, AnApiThatNeverAnswersDoesNotStopTheOthers) {
  use_fakes(R"({"opencl": {"rules": [{"case": "discovery", "do": "hang"}]},
                "host": {"devices": [{"name": "C", "kind": "cpu"}]}})");
  EXPECT_EQ(run("--benchmark d2d --timeout 2").exit_code, 3);
  EXPECT_THAT(column("status"), ElementsAre("ok"));
  EXPECT_EQ(saved_report()["backends"][1]["status"], "failed");
  EXPECT_FALSE(a_runner_is_alive());
}

TEST_F(Faults, AHangAtExitFailsTheRunButLosesNoCase) {
  use_fake_gpu(R"({"case": "exit", "launch": 1, "do": "hang"})");
  const Ending ending = run(std::string{three_cases} + " --timeout 2");
  EXPECT_EQ(ending.exit_code, 3);
  EXPECT_THAT(ending.err, HasSubstr("hung while shutting down"));
  EXPECT_THAT(column("status"), Each("ok"));
}

TEST_F(Faults, ABrokenDriverFailsWithAReportAndNoFallback) {
  use_fakes(R"({"cuda": {"problem": {"cause": "version mismatch", "is_fault": true}},
                "host": {"devices": [{"name": "C", "kind": "cpu"}]}})");
  EXPECT_EQ(run("").exit_code, 3);
  EXPECT_THAT(column("case"), IsEmpty());
  EXPECT_EQ(saved_report()["backends"][0]["reason"], "version mismatch; mend it");
}

TEST_F(Faults, ASelectorThatMatchesNothingFailsWithAReport) {
  use_fake_gpu();
  for (const std::string selector : {"cuda:1", "cpu", "sycl", "0000:99:00.0"}) {
    std::filesystem::remove_all(folder.path("results"));
    const Ending ending = run("--device " + selector);
    EXPECT_EQ(ending.exit_code, 3);
    EXPECT_THAT(ending.err, HasSubstr("no device matches \"" + selector));
    EXPECT_THAT(column("case"), IsEmpty());
  }
}

TEST_F(Faults, CtrlCKeepsWhatWasMeasured) {
  use_fake_gpu(R"({"case": "d2d/api/3KiB", "do": "hang_with_helper"})");
  const Ending ending = signal_when_hanging(SIGINT);
  EXPECT_EQ(ending.exit_code, 130);
  EXPECT_THAT(column("status"), ElementsAre("ok", "ok", "skipped"));
  EXPECT_THAT(ending.out, HasSubstr("incomplete"));
}

TEST_F(Faults, SigtermDuringDiscoveryLeavesAReport) {
  use_fake_gpu(R"({"case": "discovery", "do": "hang"})");
  EXPECT_EQ(signal_when_hanging(SIGTERM).exit_code, 143);
}

TEST_F(Faults, SigkillLeavesTheFirstResultAndNoRunner) {
  use_fake_gpu(R"({"case": "d2d/api/2KiB", "do": "hang"})");
  EXPECT_EQ(signal_when_hanging(SIGKILL).exit_code, -SIGKILL);
  EXPECT_THAT(column("status"), ElementsAre("ok", "skipped", "skipped"));
}

TEST_F(Faults, ResultsAreSavedWhileALaterCaseHangs) {
  use_fake_gpu(R"({"case": "d2d/api/3KiB", "do": "hang"})");
  const pid_t process = start(std::string{three_cases} + " --output now.json");
  EXPECT_TRUE(eventually([&] {
    const std::string saved = folder.read("now.json");
    return !saved.empty() && Json::parse(saved)["results"][1]["status"] == "ok";
  }));
  kill(process, SIGTERM);
  EXPECT_EQ(finish(process).exit_code, 143);
}

TEST_F(Faults, TimeSpentSuspendedDoesNotCountAgainstACase) {
  use_fake_gpu(R"({"do": "await_file"})");
  const pid_t process = start("--benchmark d2d --rounds 1 --timeout 3");
  EXPECT_TRUE(eventually([&] { return contains(runner_log(), "A d2d/api/512MiB"); }));
  kill(process, SIGSTOP);
  std::this_thread::sleep_for(std::chrono::milliseconds(3200));
  kill(process, SIGCONT);
  std::this_thread::sleep_for(std::chrono::milliseconds(400));
  folder.write("go", "");
  EXPECT_EQ(finish(process).exit_code, 0);
}

TEST_F(Faults, ASchedulersWarningSignalSavesTheReportToo) {
  use_fake_gpu(R"({"do": "hang"})");
  EXPECT_EQ(signal_when_hanging(SIGUSR1).exit_code, 128 + SIGUSR1);
}

TEST_F(Faults, AReportThatCannotBeSavedFailsButReachesStdout) {
  use_fake_gpu();
  ASSERT_EQ(run("--benchmark launch --output results/old.json").exit_code, 0);
  const Json old = saved_report();
  prelude += "ulimit -f 2;";
  const Ending ending = run("--output results/old.json");
  EXPECT_EQ(ending.exit_code, 3);
  EXPECT_THAT(ending.err, HasSubstr("error: cannot save results/old.json"));
  EXPECT_THAT(ending.out, HasSubstr("square/tuned/f32/512MiB"));
  EXPECT_EQ(saved_report(), old);
}

TEST_F(Faults, AFullStdoutFailsButTheReportIsSaved) {
  use_fake_gpu();
  EXPECT_EQ(run(">/dev/full").exit_code, 3);
  EXPECT_EQ(saved_report()["complete"], true);
}

}  // namespace
}  // namespace gpubench::test
