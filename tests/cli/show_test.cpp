#include "sandbox.hpp"

#include "base/json.hpp"
#include "base/text_file.hpp"
#include "report/json.hpp"
#include "support/reports.hpp"

namespace gpubench::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

using Showing = Sandbox;

constexpr const char* card_at_half_width = R"({
  "cuda": {"devices": [{"name": "A", "uuid": "GPU-1",
                        "facts": {"link_max_generation": 5, "link_max_width": 16}}],
           "rules": [{"samples": [0.04], "under_load": {"link_generation": 5, "link_width": 8}}]},
  "opencl": {"devices": [{"name": "A", "uuid": "GPU-1"}], "rules": [{"samples": [0.04]}]},
  "host": {"devices": [{"name": "C", "kind": "cpu"}]}})";

TEST_F(Showing, ARunHasTheCardsFactsInEveryApiAndItsFindingsUnderTheTable) {
  use_fakes(card_at_half_width);
  const Ending ending = run("--benchmark h2d --size 1GB");
  EXPECT_EQ(ending.exit_code, 0);
  EXPECT_THAT(ending.out,
              ContainsRegex("opencl:0.*39.7%.*link 63.0 GB/s .PCIe 5 x16, ran as PCIe 5 "
                            "x8.*Findings\n  warning .link_narrow.: cuda:0"));
  EXPECT_THAT(ending.err, Not(HasSubstr("lanes")));
  const Json report = saved_report();
  EXPECT_EQ(report["devices"][1]["link_width"], 8);
  EXPECT_EQ(report["findings"].size(), 1);
  EXPECT_THAT(run("show results").out, HasSubstr(ending.out.substr(0, ending.out.find("\nFAIL "))));
  EXPECT_THAT(run("fleet results").out, HasSubstr("GPU-1  link_narrow: PCIe x8 of x16"));
  EXPECT_THAT(run("--benchmark h2d --format csv").err, HasSubstr("8 of its 16 lanes"));
}

TEST_F(Showing, AnExpectationCanBeAShareOfTheLimit) {
  use_fakes(card_at_half_width);
  for (const int percent : {39, 40}) {
    folder.write("spec.json", R"({"benchmarks": [{"benchmark": "h2d", "size": "1GB",
                                  "expect": {"min_percent_of_limit": )" +
                                  std::to_string(percent) + "}}]}");
    EXPECT_EQ(run("run spec.json").exit_code, percent - 39);
  }
}

TEST_F(Showing, OnlyListedVariablesReachTheReport) {
  use_fake_gpu();
  prelude +=
      "env -i GPUBENCH_RUNNER_DIR=runners GPUBENCH_FSROOT=root CUDA_TOKEN=secret "
      "CUDA_VISIBLE_DEVICES=3 \"$0\" run quick;";
  ASSERT_EQ(run("--version").exit_code, 0);
  EXPECT_EQ(saved_report()["host"]["environment"], Json({{"CUDA_VISIBLE_DEVICES", "3"}}));
}

TEST_F(Showing, CsvHasOneHeaderAndTheLabelsOfAll) {
  use_fake_gpu();
  const Ending first = run("--benchmark d2d --label 'b==1+1' --output all/1.json --format csv");
  EXPECT_EQ(run("show all --format csv").out, first.out);
  ASSERT_EQ(run("--benchmark d2d --label a=2 --output all/2.json").exit_code, 0);
  EXPECT_THAT(
      split(run("show all --format csv").out, '\n'),
      ElementsAre(
          testing::EndsWith(",label_a,label_b,started,tool,starved,pattern,uuid,"
                            "pci,driver,bus_gb_per_s,hosts,rounding_percent,step,"
                            "peer_host,transport,piece,pitch,queues,threads,slowest_round_seconds,"
                            "slowest_round_gb_per_s,fastest_round_seconds,fastest_round_gb_per_s"),
          ContainsRegex(",,'=1[+]1,2.*Z,,false,,[^Z]*$"), ContainsRegex(",2,,2.*Z,,false,,[^Z]*$"),
          ""));
}

TEST_F(Showing, EveryFormatThatPeopleReadHasASweepsShape) {
  for (const std::string format : {"table", "markdown", "html"}) {
    EXPECT_THAT(run("show " SOURCE_DIR "/results/reference/h100-sweep.json --format " + format).out,
                ContainsRegex("fixed cost.*plateau.*half of it at.*s.* GB/s.* KiB"));
  }
}

TEST_F(Showing, AReleasedReportOpensAndAnUnreadableOneIsNamed) {
  const Ending ending = run("show absent.json " SOURCE_DIR "/tests/data/format-1-report.json");
  EXPECT_EQ(ending.exit_code, 2);
  EXPECT_THAT(ending.err, HasSubstr("cannot read absent.json"));
  EXPECT_THAT(ending.out,
              ContainsRegex("h2d/pinned/api/16MiB +43.56  385.1 us   1.2%     69.1%\n"));
}

TEST_F(Showing, AnEditedFigureIsToldInEveryFormat) {
  Json report = Json::parse(read_text_file(REFERENCE_REPORT));
  report["results"][0]["gb_per_s"] = 1.5;
  folder.write("r.json", report.dump());
  for (const std::string format : {"table", "markdown", "html"}) {
    EXPECT_THAT(run("show r.json --format " + format).out, HasSubstr("the report seems edited"));
  }
  for (const std::string format : {"csv", "prometheus"}) {
    const Ending ending = run("show r.json --format " + format);
    EXPECT_EQ(ending.out, run("show " REFERENCE_REPORT " --format " + format).out);
    EXPECT_THAT(ending.err, ContainsRegex("^note: .*the report seems edited"));
  }
}

TEST_F(Showing, NamesEachDevicesDriverAddressAndUuid) {
  Json report = Json::parse(read_text_file(REFERENCE_REPORT));
  for (const char* kind : {"gpu", "cpu"}) {
    for (Json& device : report["devices"]) {
      device.update(
          {{"kind", kind}, {"driver", "1.2.3"}, {"pci", "0000:5d:00.0"}, {"uuid", "U-1"}});
    }
    folder.write("r.json", report.dump());
    for (const std::string format : {"table", "markdown"}) {
      EXPECT_THAT(run("show r.json --format " + format).out,
                  ContainsRegex("1.2.3[ |]+0000:5d:00.0[ |]+U-1"));
    }
  }
}

// Three GPUs, of which the last has a failed case.
Report node_with_a_bad_gpu() {
  Report report = with_peer_copies(healthy_report("a", 3));
  for (DeviceInfo& device : report.record.devices) {
    device.uuid = "GPU-abcd000" + std::to_string(device.index) + "-0000-0000-0000-000000000000";
    device.pci = "0000:1" + std::to_string(device.index) + ":00.0";
  }
  fail(report.record.results.at(4));
  return report;
}

TEST_F(Showing, ChosenDevicesKeepTheirRowsAsTheyAre) {
  folder.write("a.json", to_json_text(node_with_a_bad_gpu()));
  folder.write("b.json", to_json_text(healthy_report("b")));
  auto lines = split(run("show . --format csv").out, '\n');
  std::erase_if(lines, [](const std::string& line) {
    return contains(line, ',') && !line.starts_with("host,") && !line.starts_with("a,cuda:1,");
  });
  ASSERT_EQ(lines.size(), 6);
  for (const std::string selector : {"cuda:1", "11:00.0", "GPU-abcd0001", "cuda:1,CUDA:1"}) {
    EXPECT_EQ(split(run("show . --format csv --device " + selector).out, '\n'), lines);
  }
  EXPECT_EQ(run("show --device cuda:0 --device cuda:1,cuda:2 .").out, run("show .").out);
  const std::string table = run("show a.json --device cuda:1").out;
  EXPECT_THAT(table, ContainsRegex("from, to +cuda:0 +cuda:1 +cuda:2\n  cuda:1 "));
  EXPECT_THAT(table, Not(ContainsRegex("\n *cuda:[02] ")));
}

TEST_F(Showing, TheVerdictIsTheWholeNodesWhicheverDevicesAreChosen) {
  folder.write("a.json", to_json_text(node_with_a_bad_gpu()));
  const std::string show = "show a.json --device cuda:0 --format ";
  for (const std::string format : {"table", "markdown", "html"}) {
    EXPECT_THAT(run(show + format).out, HasSubstr("FAIL a: cuda:2"));
  }
  const std::string metrics = run(show + "prometheus").out;
  EXPECT_THAT(metrics, HasSubstr("gpubench_check_passed{host=\"a\"} 0"));
  EXPECT_THAT(metrics, ContainsRegex("per_second[^\n]*device=\"cuda:0\""));
  EXPECT_THAT(metrics, Not(ContainsRegex("per_second[^\n]*device=\"cuda:1\"")));
}

TEST_F(Showing, ASelectorMustMatch) {
  folder.write("a.json", to_json_text(node_with_a_bad_gpu()));
  for (const auto& [selector, message] :
       {std::pair{"cuda:0,cuda:3", R"(no report has a device "cuda:3"; name one such as cuda:0,)"},
        {"GPU-abcd", "is the start of several UUIDs"},
        {"gpu0", "--device: unknown device"}}) {
    const Ending ending = run(std::string{"show a.json --device "} + selector);
    EXPECT_EQ(ending.exit_code, 2);
    EXPECT_THAT(ending.err, HasSubstr(message));
    EXPECT_EQ(ending.out, "");
  }
}

using Offloading = Sandbox;

TEST_F(Offloading, TakesAReportOfTheShippedSpec) {
  use_fakes(R"({"cuda": {"devices": [{"name": "A"}]},
                "host": {"devices": [{"name": "C", "kind": "cpu"}]}})");
  ASSERT_EQ(run("run offload --device cuda --rounds 1 --output r.json").exit_code, 0);
  const std::string job = "offload r.json --upload 1M --download 0 --traffic 1M";
  EXPECT_THAT(run(job).out, testing::EndsWith("\nOffloading never pays\n"));
  EXPECT_THAT(run(job + " --cpu-seconds 0.0015").out, HasSubstr("it breaks even at 4 repeats\n"));
  const Json json = Json::parse(run(job + " --repeat 1e3 --cpu-seconds 1 --format json").out);
  EXPECT_EQ(json["cpu_seconds"], 1000);
  EXPECT_EQ(json["predictions"].size(), 12);
  EXPECT_NEAR(json["predictions"][0]["seconds"].get<double>(), 3, 1e-9);
}

TEST_F(Offloading, SaysWhatIsWrong) {
  const std::string job = "offload " REFERENCE_REPORT " --upload 1M --download 1M ";
  const std::map<std::string, std::string> messages{
      {"--traffic 1M", "gpubench run offload"},
      {"", "--traffic is required"},
      {"--traffic lots", "--traffic: "},
      {"--traffic 1M --repeat 0", "--repeat: "},
      {"--traffic 1M --cpu-seconds -1", "--cpu-seconds: "},
      {"--traffic 1M --gpu-seconds 0", "--gpu-seconds: "},
      {"--traffic 1M --device cuda:4", "no device \"cuda:4\""}};
  for (const auto& [flags, message] : messages) {
    const Ending ending = run(job + flags);
    EXPECT_EQ(ending.exit_code, 2) << flags;
    EXPECT_THAT(ending.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace gpubench::test
