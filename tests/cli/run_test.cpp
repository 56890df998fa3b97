#include <fcntl.h>
#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <regex>
#include <system_error>

#include "base/descriptor.hpp"
#include "base/json.hpp"
#include "sandbox.hpp"

namespace gpubench::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

using Running = Sandbox;

constexpr const char* one_card_in_two_apis = R"({
  "cuda": {"devices": [{"name": "A", "uuid": "GPU-15d2923a-e4d3-c732-a7f5-3b5d58bc502c",
                        "cache_bytes": 100}]},
  "opencl": {"devices": [{"name": "B", "uuid": "GPU-15d2923a-e4d3-c732-a7f5-3b5d58bc502c"},
                         {"name": "C", "kind": "cpu"}]}})";

TEST_F(Running, WithNoArgumentsMeasuresTheDefaultSpec) {
  use_fake_gpu();
  const Ending ending = run("");
  EXPECT_EQ(ending.exit_code, 0) << ending.err;
  EXPECT_THAT(column("case"), ElementsAre("h2d/pinned/api/256MiB", "h2d/pageable/api/256MiB",
                                          "d2h/pinned/api/256MiB", "d2h/pageable/api/256MiB",
                                          "d2d/api/512MiB", "square/tuned/f32/512MiB"));
  EXPECT_THAT(folder.names_in("results"),
              ElementsAre(testing::MatchesRegex(".+-[0-9]{8}T[0-9]{6}Z[.]json")));
  EXPECT_EQ(saved_report()["complete"], true);
  EXPECT_EQ(saved_report()["results"][0]["rounds"].size(), 3);
  EXPECT_THAT(ending.out, StartsWith("cuda:0  A\n"));
  EXPECT_THAT(ending.out + ending.err, Not(testing::ContainsRegex("chatter|\r|\x1B")));
}

TEST_F(Running, KnownTimesGiveExactFigures) {
  use_fake_gpu(R"({"launch": 1, "samples": [0.5, 0.25, 0.25]}, {"launch": 2, "samples": [0.75]},
                  {"launch": 3, "samples": [0.5, 0.5, 9]})");
  const Ending ending = run("--benchmark d2d --size 1GB --label 'ci=a,b=c' --format json");
  const Json report = saved_report();
  EXPECT_EQ(Json::parse(ending.out), report);
  EXPECT_EQ(report["labels"], Json({{"ci", "a,b=c"}}));
  EXPECT_THAT(column("rounds"), ElementsAre("[[0.5,0.25,0.25],[0.75],[0.5,0.5,9.0]]"));
  EXPECT_THAT(column("seconds"), ElementsAre("0.5"));
  EXPECT_THAT(column("gb_per_s"), ElementsAre("4.0"));
  EXPECT_THAT(column("noise_percent"), ElementsAre("50.0"));
}

TEST_F(Running, ApisTakeTurnsWithAFreshRunnerEachRound) {
  use_fakes(one_card_in_two_apis);
  EXPECT_EQ(run("--benchmark d2d --size 8,9 --rounds 2").exit_code, 0);
  EXPECT_THAT(
      runner_log(),
      ElementsAre("start opencl", "start cuda", "A d2d/api/8B", "A d2d/api/9B", "start opencl",
                  "B d2d/api/8B", "B d2d/api/9B", "start cuda", "A d2d/api/8B", "A d2d/api/9B",
                  "start opencl", "B d2d/api/8B", "B d2d/api/9B"));
}

TEST_F(Running, AUuidChoosesTheCardInBothApisWithOneCacheSize) {
  use_fakes(one_card_in_two_apis);
  EXPECT_EQ(run("--benchmark d2d --size 8 --device 15d2923a-e4d3-c732-a7f5-3b5d58bc502c").exit_code,
            0);
  EXPECT_THAT(column("device"), ElementsAre("cuda:0", "opencl:0"));
  EXPECT_THAT(column("fits_in_cache"), Each("true"));
}

TEST_F(Running, OnlyTheApisThatAreNeededAreStarted) {
  use_fakes(one_card_in_two_apis);
  EXPECT_EQ(run("run --device opencl:1 quick").exit_code, 0);
  EXPECT_THAT(runner_log(), Not(testing::Contains("start cuda")));
}

TEST_F(Running, EveryShippedSpecRunsAndRepeatsFromItsReport) {
  // `accept` passes only a GPU whose limits are known.
  use_fakes(R"({"cuda": {"devices": [{"name": "Tesla T4"}], "rules": []}})");
  for (const std::string name :
       {"full", "latency", "memory-kinds", "accept", "nvbandwidth", "pieces", "caches"}) {
    const Ending first = run("run --rounds 1 --format csv --output first.json " + name);
    EXPECT_EQ(first.exit_code, 0) << first.err;
    // The two runs need not start in the same second.
    const std::regex start(",[-0-9]+T[:0-9]+Z");
    EXPECT_EQ(std::regex_replace(run("run first.json --format csv --output none").out, start, ""),
              std::regex_replace(first.out, start, ""));
  }
}

TEST_F(Running, TheReferenceReportRunsAgainWithAllItsFields) {
  use_fake_gpu();
  ASSERT_EQ(run("run '" REFERENCE_REPORT "'").exit_code, 0);
  const Json reference = Json::parse(std::ifstream(REFERENCE_REPORT));
  const Json again = saved_report();
  EXPECT_EQ(again["spec"], reference["spec"]);
  for (const auto& field : reference["results"][0].items()) {
    EXPECT_TRUE(again["results"][0].contains(field.key())) << field.key();
  }
}

TEST_F(Running, AReportRunsItsSpecAgain) {
  use_fakes(one_card_in_two_apis);
  ASSERT_EQ(run("run quick --device cpu --size 1..8 --wait each --output 'a b/é.json'").exit_code,
            0);
  ASSERT_EQ(run("run 'a b/é.json'").exit_code, 0);
  EXPECT_EQ(saved_report()["results"], Json::parse(folder.read("a b/é.json"))["results"]);
  EXPECT_EQ(column("case").size(), 14);
}

TEST_F(Running, ANameIsOneInConfigsBeforeItIsAShippedSpec) {
  use_fake_gpu();
  folder.write(
      "configs/quick.json",
      R"({"Benchmarks": {"benchmark": "d2d", "size": 9, "expect": {"max_seconds": 1e-9}}})");
  folder.write("configs/mine.json", R"({"benchmarks": [{"benchmark": "d2d", "size": 7}]})");
  const Ending ending = run("run quick mine");
  EXPECT_EQ(ending.exit_code, 1);
  EXPECT_THAT(ending.err, HasSubstr("note: configs/quick.json is used in place of the shipped"));
  EXPECT_THAT(column("case"), ElementsAre("d2d/api/9B", "d2d/api/7B"));
  EXPECT_EQ(run("run QUICK").exit_code, 1);
  std::filesystem::rename(folder.path("configs/quick.json"), folder.path("configs/Quick.JSON"));
  EXPECT_EQ(run("run quick").exit_code, 1);
}

TEST_F(Running, AnotherProgramsFileInConfigsIsPassedOverButABrokenOneIsNot) {
  use_fake_gpu();
  for (const char* text : {R"({"port": 80})", "[1]"}) {
    folder.write("configs/default.json", text);
    const Ending ending = run("--dry-run");
    EXPECT_EQ(ending.exit_code, 0);
    EXPECT_THAT(ending.err, HasSubstr("configs/default.json has no \"benchmarks\""));
    EXPECT_THAT(ending.out, HasSubstr("square/tuned/f32/512MiB"));
  }
  folder.write("configs/default.json", R"({"benchmarks": [)");
  const Ending ending = run("--dry-run");
  EXPECT_EQ(ending.exit_code, 2);
  EXPECT_THAT(ending.err, HasSubstr("configs/default.json:1: not valid JSON"));
  EXPECT_THAT(run("run quick --dry-run").err, Not(HasSubstr("default.json")));
}

TEST_F(Running, StdoutCarriesTheChosenFormatAlone) {
  use_fake_gpu();
  EXPECT_THAT(run("--format csv --output none").out, StartsWith("host,device,"));
  const Ending ending = run("--format markdown --output none --quiet");
  EXPECT_THAT(ending.out, HasSubstr("| d2d/api/512MiB | 1074 | 1.000 ms | 0.0% |  |\n"));
  EXPECT_THAT(ending.err, IsEmpty());
  EXPECT_THAT(run("--output none --verbose").err, HasSubstr("chatter"));
  EXPECT_THAT(folder.names_in("."), Not(testing::Contains(testing::AnyOf("results", "none"))));
}

TEST_F(Running, ADryRunMeasuresAndSavesNothing) {
  use_fake_gpu();
  EXPECT_THAT(run("--dry-run").out, HasSubstr("256 MiB on the host, 1 GiB on a device"));
  const Json plan = Json::parse(run("run sweep --dry-run --format json").out);
  EXPECT_EQ(plan["cases"].size(), 60);
  EXPECT_GT(plan["estimated_seconds"], 0);
  EXPECT_THAT(runner_log(), Each("start cuda"));
  EXPECT_THAT(folder.names_in("."), Not(testing::Contains("results")));
}

TEST_F(Running, AnUnmetExpectationIsExitOne) {
  use_fake_gpu();
  folder.write("gate.json", R"({"benchmarks": [{"benchmark": "h2d", "size": ["1MB", "3MB"],
                                                "expect": {"min_gb_per_s": 2}}]})");
  const Ending ending = run("run gate.json");
  EXPECT_EQ(ending.exit_code, 1);
  EXPECT_THAT(ending.err, HasSubstr("h2d/pinned/api/1000000B: 1 GB/s is below min_gb_per_s 2"));
  EXPECT_EQ(run("run gate.json --size 3MB").exit_code, 0);
}

TEST_F(Running, ATerminalGetsProgressAndColourUnlessItSaysNo) {
  use_fake_gpu();
  prelude += "export TERM=xterm; unset NO_COLOR;";
  const auto screen_after = [&](const std::string& arguments) {
    const Descriptor terminal(checked(posix_openpt(O_RDWR | O_NOCTTY), "opening"));
    checked(unlockpt(terminal.number()), "unlocking");
    std::array<char, 64> name{};
    EXPECT_EQ(ptsname_r(terminal.number(), name.data(), name.size()), 0);
    EXPECT_EQ(run(fmt::format("{} >{} 2>&1", arguments, name.data())).exit_code, 0);
    std::string screen;
    // A terminal whose other side has closed ends in an error.
    EXPECT_THROW(while (read_some(terminal.number(), screen)){}, std::system_error);
    return screen;
  };
  const std::string screen = screen_after("--benchmark d2d --rounds 2");
  EXPECT_THAT(screen, testing::ContainsRegex("\r[0-9]+ s left  round 2/2  cuda:0 d2d/api/512MiB"));
  EXPECT_THAT(screen, HasSubstr("\x1B["));
  prelude += "export NO_COLOR=1;";
  EXPECT_THAT(screen_after("--benchmark d2d"), Not(HasSubstr("\x1B")));
}

TEST_F(Running, ARunnerIsToldThatTwoQueuesSufficeOnlyIfTheyDo) {
  use_fake_gpu();
  for (const auto& [flags, arguments] : {std::pair{"--benchmark h2d,duplex", "1"},
                                         {"--benchmark h2d --method staged --memory pageable", "0"},
                                         {"--benchmark d2d,round_trip --method pipelined", "0"},
                                         {"--benchmark d2d,p2p", "0"}}) {
    EXPECT_EQ(run(flags).exit_code, 0);
    EXPECT_EQ(folder.read("arguments.log"), arguments) << flags;
  }
}

}  // namespace
}  // namespace gpubench::test
