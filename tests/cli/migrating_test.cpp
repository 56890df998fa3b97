#include "base/json.hpp"
#include "base/text_file.hpp"
#include "sandbox.hpp"

namespace gpubench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* data = SOURCE_DIR "/tests/data/";

std::string before_the_note(const std::string& text) {
  return text.substr(0, text.find("NOTE: "));
}

// A rule that makes that case run at so many GB/s.
std::string rate(const std::string& name, double traffic_bytes, double gb_per_s) {
  return to_text({{"case", name}, {"samples", {traffic_bytes / gb_per_s / 1e9}}});
}

class BandwidthTest : public Sandbox {
 protected:
  void use_h100(const std::string& rules) {
    use_fakes(R"({"cuda": {"devices": [{"name": "NVIDIA H100 80GB HBM3"}], "rules": [)" + rules +
              "]}}");
  }

  void expect_the_original(const std::string& flags, const std::string& file) const {
    const Ending ending = run("bandwidthtest " + flags);
    EXPECT_EQ(before_the_note(ending.out), before_the_note(read_text_file(data + file)));
    EXPECT_EQ(ending.err, "");
    EXPECT_EQ(ending.exit_code, 0);
  }

  void expect_failure(const std::string& flags, const std::string& why) const {
    const Ending ending = run("bandwidthtest " + flags);
    EXPECT_THAT(ending.out, HasSubstr("Result = FAIL\n")) << flags;
    EXPECT_THAT(ending.out, Not(HasSubstr("PASS"))) << flags;
    EXPECT_THAT(ending.err, HasSubstr(why));
    EXPECT_EQ(ending.exit_code, 1) << flags;
  }
};

TEST_F(BandwidthTest, QuickModeIsTheOriginalsToTheByte) {
  use_h100(rate("h2d/pinned/api/31250KiB", 32e6, 52.4) + "," +
           rate("d2h/pinned/api/31250KiB", 32e6, 54.7) + "," +
           rate("d2d/api/31250KiB", 64e6, 2371.8));
  expect_the_original("", "bandwidthTest-quick.txt");
  EXPECT_FALSE(std::filesystem::exists(folder.path("results")));
}

TEST_F(BandwidthTest, SoAreRangesAsCsvAndAsTables) {
  use_h100(rate("h2d/write_combined/api/1000000B", 1e6, 46.3) + "," +
           rate("h2d/write_combined/api/2000000B", 2e6, 49.8) + "," +
           rate("h2d/write_combined/api/3000000B", 3e6, 51.8) + R"(, {"samples": [3e-5]})");
  expect_the_original("--htod --wc --csv --mode=range --start=1000000 --end=3e6 --increment=1MB",
                      "bandwidthTest-range-csv.txt");
  expect_the_original(
      "--dtoh --memory=pageable --mode=range --start=1000 --end=3000 --increment=1000",
      "bandwidthTest-range-pageable.txt");
}

TEST_F(BandwidthTest, AllDevicesAddUpAndAShmooHasADotForEachCase) {
  use_fakes(R"({"cuda": {"devices": [{"name": "A"}, {"name": "B"}]}})");
  const Ending ending = run("bandwidthtest --device=all --mode=shmoo --htod");
  EXPECT_THAT(ending.out,
              HasSubstr("!!!!!!\n\nRunning on...\n\n Device 0: A\n Device 1: B\n"
                        " Shmoo Mode\n\n" +
                        std::string(162, '.') + "\n Host to Device Bandwidth, 2 Device(s)\n"));
  EXPECT_THAT(ending.out, HasSubstr("   68000000\t\t\t136.0\n\nResult = PASS\n"));
}

TEST_F(BandwidthTest, FailsForAnythingButRightDataAtEverySize) {
  use_fakes(R"({"cuda": {"devices": [{"name": "A"}], "rules": [
                  {"case": "h2d/pinned/api/31250KiB", "fault": "flips_a_bit"},
                  {"case": "d2h/pinned/api/31250KiB", "reply": "skipped"},
                  {"case": "d2d/api/31250KiB", "do": "crash"}]},
                "opencl": {"devices": [{"name": "A"}]}})");
  expect_failure("--htod", "wrong data");
  expect_failure("--dtoh", "skipped");
  expect_failure("--dtod", "killed");
  expect_failure("--device=1", "no device matches \"cuda:1\"");
  expect_failure("--backend=host", "the host runner is not built");
  expect_failure("--mode=range", "needs --start");
  expect_failure("--backend=opencl --output=script.json/x.json", "cannot save");
  EXPECT_EQ(run("bandwidthtest --backend=opencl").exit_code, 0);
}

TEST_F(BandwidthTest, IsReachedByItsOldNameAndSavesOnlyWhenAsked) {
  program = std::filesystem::path{program}.replace_filename("bandwidthTest");
  const Ending ending = run("--backend=host --dtod --output=results/new.json");
  EXPECT_THAT(ending.out, HasSubstr("Result = PASS\n"));
  EXPECT_THAT(column("verified"), ElementsAre("true"));
  EXPECT_THAT(run("-HELP").out,
              testing::AllOf(HasSubstr("--increment"), Not(HasSubstr("\nResult"))));
}

using Import = Sandbox;

TEST_F(Import, AnOldLogIsTheSpecAndTheBaselineOfANewRun) {
  use_fake_gpu(R"({"case": "chase/pinned/2MiB", "samples": [1.2e-6]},
                  {"case": "duplex/pinned/api/512MiB", "samples": [0.021],
                   "extras": {"forward_gb_per_s": 24, "reverse_gb_per_s": 36}},
                  {"case": "d2d/api/512MiB", "samples": [0.00072]}, {"samples": [0.0101]})");
  const Ending old = run(std::string{"import - <"} + data + "nvbandwidth-0.8.txt");
  ASSERT_EQ(old.exit_code, 0) << old.err;
  const Json row = Json::parse(old.out).at("results").at(0);
  EXPECT_EQ(row.at("verified"), nullptr);
  EXPECT_THAT(row.at("rounds"), IsEmpty());
  EXPECT_EQ(row.at("tool"), "nvbandwidth");
  folder.write("old.json", old.out);

  EXPECT_THAT(run("show old.json").out, HasSubstr("23.62 up, 35.86 down"));
  ASSERT_EQ(run("run old.json --output new.json").exit_code, 0);
  const Ending comparison = run("compare old.json new.json --format junit");
  EXPECT_EQ(comparison.exit_code, 1);
  EXPECT_THAT(comparison.out, HasSubstr(R"(failures="1")"));
}

TEST_F(Import, LogsThatNameNoHostAreAFleetOfTheirFiles) {
  const std::string log = read_text_file(std::string{data} + "bandwidthTest-quick.txt");
  for (const std::string host : {"a", "b", "c", "slow", "zero"}) {
    std::string own = log;
    const char* const figure = host == "zero" ? "0.0" : "52.4";
    folder.write("log", own.replace(own.find("52.4"), 4, host == "slow" ? "22.4" : figure));
    folder.write("all/" + host + ".json", run("import log").out);
  }
  const Ending ending = run("fleet all --hosts 5 --format json");
  EXPECT_EQ(ending.exit_code, 1);
  const Json outliers = Json::parse(ending.out).at("outliers");
  ASSERT_EQ(outliers.size(), 2);
  EXPECT_EQ(outliers[0].at("host"), "slow");
  EXPECT_EQ(outliers[1].at("host"), "zero");
}

TEST_F(Import, WhatCannotBeImportedIsExitTwoAndNoReport) {
  folder.write("sum",
               "bandwidthTest-D2D, Bandwidth = 9.0 GB/s, Time = 0.1 s, Size = 8 bytes, "
               "NumDevsUsed = 2\n");
  for (const auto& [arguments, message] : {std::pair{"sum", "a sum over several devices"},
                                           {"absent", "cannot read absent"},
                                           {"/dev/null", "is empty"},
                                           {"sum --size 64", "write 64MiB"},
                                           {"sum --size 64MiB", "prints its sizes"},
                                           {"sum --run 0", "from 1 up"}}) {
    const Ending ending = run(std::string{"import "} + arguments);
    EXPECT_EQ(ending.exit_code, 2) << arguments;
    EXPECT_EQ(ending.out, "");
    EXPECT_THAT(ending.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace gpubench::test
