#include <fmt/format.h>
#include "analysis/soak/recorder.hpp"
#include "base/error.hpp"
#include "base/json.hpp"
#include "base/size.hpp"
#include "base/time.hpp"
#include "checked_node.hpp"
#include "output/formats/table.hpp"
#include "output/html/page.hpp"
#include "output/timeline.hpp"
#include "report/json.hpp"
#include "report/read.hpp"

namespace gpubench::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// Made-up laps of a second each, on a healthy node.
class MadeUpSoak : public CheckedNode {
 protected:
  using Change = std::function<void(GpuLap&, int second)>;

  static GpuLap healthy_lap() {
    GpuLap lap{.bytes = 70 * gib,
               .reading = {.link_generation = 5,
                           .link_width = 16,
                           .clock_mhz = 1980,
                           .memory_clock_mhz = 2619,
                           .throttle_reasons = std::set<std::string>{"power_cap"},
                           .other_processes = 0,
                           .temperature_c = 60,
                           .power_w = 612.345,
                           .errors_during_run = ErrorCounts{}}};
    for (const char* name :
         {counter::pcie_replays, counter::pcie_corrected, counter::pcie_fatal, counter::nvlink_crc,
          counter::nvlink_replays, counter::nvlink_recoveries, counter::ecc_corrected,
          counter::ecc_uncorrected}) {
      lap.reading.errors_during_run.value()[name] = 0;
    }
    for (const auto& [load, rate] :
         {std::pair{Load::memory, 2912.345}, {Load::host, 81.234}, {Load::peers, 345.678}}) {
      lap.rates[load] = {.gb_per_s = rate, .own_gb_per_s = rate, .longest_wait_seconds = 0.06};
    }
    return lap;
  }

  static void scale(GpuLap& lap, Load load, double factor) {
    lap.rates[load].value().gb_per_s *= factor;
    lap.rates[load].value().own_gb_per_s *= factor;
  }

  // The change is to cuda:0. What is judged has been saved and read again.
  void soak(int seconds, const Change& change, std::size_t gpus = 2, int lap_seconds = 1) {
    Report checked = healthy_report("node", gpus);
    checked.record.devices.front().facts.max_clock_mhz = 1980;
    SoakRecorder recorder(checked, seconds);
    NodeLap lap{.seconds = static_cast<double>(lap_seconds)};
    for (std::size_t index = 0; index < gpus; ++index) {
      lap.gpus[fmt::format("cuda:{}", index)] = healthy_lap();
    }
    const GpuLap usual = healthy_lap();
    for (int second = 0; second < seconds; second += lap_seconds) {
      change(lap.gpus["cuda:0"] = usual, second);
      recorder.add(lap, start + second);
    }
    recorder.conclude(start + seconds);
    saved = to_json_text(recorder.report(seconds));
    node = parse_report(saved, "soak");
  }

  [[nodiscard]] const Soak& result() const { return node.record.soak.value(); }
  [[nodiscard]] std::string evidence() const { return judge(node, options).faults.at(0).evidence; }

  std::time_t start = parse_time("2026-12-25T10:00:00Z").value();
  std::string saved;
};

TEST_F(MadeUpSoak, ASteadyNodePassesAndItsReportReadsBackAsItWas) {
  options.is_strict = true;
  soak(60, [](GpuLap&, int) {});
  EXPECT_THAT(complaints(), IsEmpty());
  EXPECT_EQ(result().timeline.size(), 120);
  EXPECT_EQ(to_json_text(node), saved);
}

TEST_F(MadeUpSoak, ASagIsDatedToItsFirstLap) {
  soak(600, [](GpuLap& lap, int second) { scale(lap, Load::memory, second < 592 ? 1 : 0.8); });
  EXPECT_THAT(complaints(), are({"fault rate_sagged cuda:0"}));
  EXPECT_EQ(evidence(),
            "at 9m52s (2026-12-25T10:09:52Z): the work in its memory fell by 20% from 2912.3 GB/s");
}

TEST_F(MadeUpSoak, EachLoadHasItsOwnBounds) {
  const std::set<std::string> warning{"warning rate_sagged cuda:0"};
  const std::set<std::string> fault{"fault rate_sagged cuda:0"};
  for (const auto& [load, passes, warns, fails] : {std::tuple{Load::memory, 0.96, 0.91, 0.89},
                                                   {Load::host, 0.76, 0.61, 0.59},
                                                   {Load::peers, 0.91, 0.76, 0.74}}) {
    for (const auto& [share, expected] :
         {std::pair{passes, std::set<std::string>{}}, {warns, warning}, {fails, fault}}) {
      soak(60, [load = load, share = share](GpuLap& lap, int second) {
        scale(lap, load, second < 40 ? 1 : share);
      });
      EXPECT_EQ(complaints(), expected) << name_of(load) << " at " << share;
    }
  }
}

TEST_F(MadeUpSoak, ASlowDeclineFailsAndASagThatHasPassedStillDoes) {
  soak(3600, [](GpuLap& lap, int second) { scale(lap, Load::memory, 1 - (second * 4e-5)); });
  EXPECT_THAT(evidence(), HasSubstr("at 41m"));
  soak(100, [](GpuLap& lap, int second) { scale(lap, Load::memory, second / 10 == 5 ? 0.8 : 1); });
  EXPECT_THAT(evidence(), HasSubstr("at 50s"));
}

TEST_F(MadeUpSoak, WhatHealthyCardsDoPassesEvenIfStrict) {
  options.is_strict = true;
  soak(300, [](GpuLap& lap, int second) {
    // Fast until the power cap sets in, which then dips for moments.
    scale(lap, Load::memory, second < 2 ? 1.2 : 1);
    if (second % 50 == 20) {
      scale(lap, Load::memory, 0.85);
      lap.reading.clock_mhz = 600;
      lap.reading.link_generation = 1;
      lap.reading.errors_during_run.value()[counter::pcie_replays] = 30;
    }
  });
  EXPECT_THAT(complaints(), IsEmpty());
}

TEST_F(MadeUpSoak, AClockThatStaysHalvedByASettingIsAWarning) {
  soak(30, [](GpuLap& lap, int second) { lap.reading.clock_mhz = second < 20 ? 1980 : 600; });
  EXPECT_THAT(complaints(), are({"warning throttled cuda:0"}));
}

TEST_F(MadeUpSoak, TheMemoryIsNotBlamedForTheLinksPartOfItsTraffic) {
  for (const auto member : {&LapRate::gb_per_s, &LapRate::own_gb_per_s}) {
    soak(60, [&](GpuLap& lap, int second) {
      lap.rates[Load::memory].value().*member *= second < 40 ? 1 : 0.7;
    });
    EXPECT_THAT(complaints(), IsEmpty());
  }
}

TEST_F(MadeUpSoak, AGpuThatIsSlowFromTheFirstLapIsHeldAgainstItsSiblings) {
  soak(30, [](GpuLap& lap, int) { scale(lap, Load::memory, 0.85); });
  EXPECT_THAT(complaints(), are({"warning behind_siblings cuda:0"}));
  soak(30, [](GpuLap& lap, int) { scale(lap, Load::memory, 0.7); });
  EXPECT_THAT(complaints(), are({"fault behind_siblings cuda:0"}));
}

TEST_F(MadeUpSoak, OneStallFails) {
  soak(60, [](GpuLap& lap, int second) {
    lap.rates[Load::host].value().longest_wait_seconds = second == 44 ? 2 : 0.06;
  });
  EXPECT_THAT(complaints(), are({"fault rate_stalled cuda:0"}));
  EXPECT_THAT(evidence(), HasSubstr("at 44s"));
}

TEST_F(MadeUpSoak, ASlowdownFailsOnlyIfItRepeats) {
  const auto slowed_in = [](std::set<int> laps) {
    return [laps = std::move(laps)](GpuLap& lap, int second) {
      if (laps.contains(second)) {
        lap.reading.throttle_reasons = {{"hardware_thermal"}};
      }
    };
  };
  soak(60, slowed_in({30}));
  EXPECT_THAT(complaints(), are({"warning throttled cuda:0"}));
  soak(4000, slowed_in({30, 3900}));
  EXPECT_THAT(complaints(), are({"warning throttled cuda:0"}));
  soak(60, slowed_in({10, 30, 31}));
  EXPECT_THAT(complaints(), are({"fault throttled cuda:0"}));
  EXPECT_THAT(evidence(), HasSubstr("at 30s"));
  // A machine that dies leaves such a report.
  node.complete = false;
  EXPECT_THAT(complaints(), are({"fault throttled cuda:0"}));
}

TEST_F(MadeUpSoak, HoursWithoutErrorsDoNotHideABurst) {
  soak(7200, [](GpuLap& lap, int second) {
    lap.reading.errors_during_run.value()[counter::pcie_replays] = second / 10 == 500 ? 10 : 0;
  });
  EXPECT_THAT(complaints(), are({"fault pcie_errors cuda:0"}));
  EXPECT_THAT(evidence(), HasSubstr("at 1h23m27s"));
}

TEST_F(MadeUpSoak, AGpuThatWasMostlyStarvedOrSharedIsNotJudged) {
  soak(60, [](GpuLap& lap, int second) { lap.rates = second < 20 ? lap.rates : GpuLap{}.rates; });
  EXPECT_THAT(complaints(), are({"fault not_judged cuda:0"}));
  soak(60, [](GpuLap& lap, int second) {
    lap.reading.other_processes = second < 20 ? 0 : 1;
    scale(lap, Load::memory, second < 20 ? 1 : 0.5);
  });
  EXPECT_THAT(complaints(), are({"fault not_judged cuda:0", "warning gpu_shared cuda:0"}));
}

TEST_F(MadeUpSoak, ALoadThatEndedEarlyCannotPass) {
  soak(10, [](GpuLap&, int) {});
  node.record.soak.value().duration_seconds = 60;
  EXPECT_EQ(evidence(), "the load ended after 10s of 1m");
}

TEST_F(MadeUpSoak, ADayOfEightGpusKeepsItsWorstValuesInUnderFiveMegabytes) {
  soak(
      86'400,
      [](GpuLap& lap, int second) {
        if (second == 50'000) {
          scale(lap, Load::memory, 0.5);
          lap.reading.temperature_c = 88;
          lap.reading.clock_mhz = 1000;
          lap.reading.errors_during_run.value()[counter::ecc_corrected] = 7;
        }
      },
      8, 16);
  EXPECT_LT(saved.size(), 2'000'000);
  double seconds = 0;
  for (const Interval& interval : result().timeline) {
    const bool has_it = interval.device == "cuda:0" && interval.start_seconds == 49'920;
    seconds += interval.seconds;
    EXPECT_EQ(interval.time, start + static_cast<std::time_t>(interval.start_seconds));
    EXPECT_NEAR(interval.rates[Load::memory].value().lowest_gb_per_s, has_it ? 1456 : 2912, 1);
    EXPECT_NEAR(interval.rates[Load::memory].value().mean_gb_per_s, has_it ? 2821.3 : 2912.3, 0.1);
    EXPECT_EQ(interval.temperature_c, has_it ? 88 : 60);
    EXPECT_EQ(interval.clock_mhz, has_it ? 1000 : 1980);
    EXPECT_EQ(interval.errors.value().at(counter::ecc_corrected), has_it ? 7 : 0);
  }
  EXPECT_EQ(seconds, 8 * 86'400);
}

TEST_F(MadeUpSoak, ShowDrawsTheSagWhereItWasAndKeepsTextAsText) {
  soak(48, [](GpuLap& lap, int second) { scale(lap, Load::memory, second < 44 ? 1 : 0.5); });
  node.record.soak.value().events.at(0).evidence = "<script>\x1b[2J";
  const CheckView view{.report = &node, .judgement = judge(node)};
  const std::string table = to_table(view.document(), false);
  EXPECT_THAT(table, HasSubstr("██▁▁▁▁\n"));
  EXPECT_THAT(table, Not(HasSubstr("\x1b")));
  EXPECT_THAT(to_html({&view, 1}), HasSubstr("class=\"event failing\""));
  EXPECT_THAT(to_html({&view, 1}), Not(HasSubstr("<script>")));
  node.hidden_devices = {"cuda:0"};
  EXPECT_EQ(trace_plots(node).at(0).lines.size(), 1);
}

TEST_F(MadeUpSoak, ADamagedSoakIsRefusedWithItsPlace) {
  soak(30, [](GpuLap& lap, int second) { scale(lap, Load::memory, second < 20 ? 1 : 0.5); });
  for (const auto& [place, value] : {std::pair<std::string, Json>{"/soak", nullptr},
                                     {"/soak/events", nullptr},
                                     {"/soak/events/0/device", "cuda:9"},
                                     {"/timeline/3/seconds", -1},
                                     {"/timeline/3/time", "noon"},
                                     {"/timeline/3/lowest_host_gb_per_s", 1e300}}) {
    Json damaged = parse_json(saved);
    damaged[Json::json_pointer(place)] = value;
    EXPECT_THAT([&] { parse_report(to_text(damaged), "soak"); },
                testing::ThrowsMessage<InputError>(HasSubstr(split(place, '/').back())));
  }
}

TEST_F(MadeUpSoak, AReleasedReportKeepsItsTimelineAndItsFault) {
  node = read_report(SOURCE_DIR "/tests/data/format-1-soak-report.json");
  EXPECT_EQ(result().timeline.size(), 40);
  EXPECT_EQ(result().events.at(0).loss_percent, 19.6);
  EXPECT_THAT(complaints(), are({"fault rate_sagged cuda:0"}));
}

TEST(Span, IsReadAsPeopleWriteIt) {
  for (const char* text : {"5400", "5400s", "90m", " 90 MIN ", "1.5h", "1h30m", "1 hour 30 minutes",
                           "1hr 1800sec", "0.0625d"}) {
    EXPECT_EQ(parse_span(text), 5400) << text;
  }
  for (const char* text : {"", "h", "1h30", "1:30", "5ms", "1,5h", "-1h", "1 month", "1..2s"}) {
    EXPECT_EQ(parse_span(text), std::nullopt) << text;
  }
  EXPECT_EQ(span_text(3605), "1h0m5s");
  EXPECT_EQ(span_text(28'800), "8h");
  EXPECT_EQ(span_text(4.26), "4.3s");
}

}  // namespace
}  // namespace gpubench::test
