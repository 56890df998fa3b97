#include <cmath>

#include "base/size.hpp"
#include "output/caches.hpp"
#include "support/reports.hpp"

namespace gpubench::test {
namespace {

using Cells = std::vector<std::string>;
using testing::ElementsAre;

class Caches : public testing::Test {
 protected:
  Caches() { record.results.clear(); }

  // Each size is `factor` times the one before.
  void walk(std::uint64_t bytes, std::uint64_t factor, const std::vector<double>& nanoseconds,
            Memory memory = Memory::device) {
    for (const double time : nanoseconds) {
      record.results.push_back(measured("cuda:0", chase(bytes, memory), time / 1e9));
      bytes *= factor;
    }
  }

  // As measured, from 16 KiB to 1 GiB.
  void walk_an_h100() {
    walk(16 * kib, 2,
         {21.6, 21.6, 21.8, 22.1, 85.3, 144.3, 144.3, 144.3, 144.2, 144.3, 144.3, 268.6, 348.8,
          317.7, 333.9, 339.5, 346.8});
  }

  void add(Benchmark benchmark, std::uint64_t bytes, double gb_per_s) {
    const Case work{.benchmark = benchmark, .bytes = bytes};
    record.results.push_back(
        measured("cuda:0", work, static_cast<double>(traffic_bytes(work)) / gb_per_s / 1e9));
  }

  [[nodiscard]] std::vector<Cells> rows() const {
    std::vector<Cells> cells;
    for (const CacheLevels& sweep : cache_levels_of(record)) {
      for (const Grid::Row& row : section_of(sweep).grid.rows) {
        cells.push_back(row.cells);
      }
    }
    return cells;
  }

  [[nodiscard]] Cells column(std::size_t index) const {
    Cells cells;
    for (const Cells& row : rows()) {
      cells.push_back(row.at(index));
    }
    return cells;
  }

  Record record = healthy_report("a").record;
};

TEST_F(Caches, AnH100HasTwoAndItsMemory) {
  walk_an_h100();
  EXPECT_THAT(rows(), ElementsAre(Cells{"L1", "21.70 ns", "128 KiB, but not 256 KiB", "-"},
                                  Cells{"L2", "144.3 ns", "16 MiB, but not 32 MiB", "-"},
                                  Cells{"memory", "339.5 ns", "-", "-"}));
}

TEST_F(Caches, ASweepThatStartsLateOrEndsEarlyKeepsTheNames) {
  walk(256 * kib, 2, {85.3, 144.3, 144.3, 144.3});
  EXPECT_THAT(rows(), ElementsAre(Cells{"L2", "144.3 ns", "2 MiB, where the sweep ends", "-"}));
}

TEST_F(Caches, ACoarseSweepTakesNoSizeBetweenTwoLevelsForOne) {
  walk(16 * kib, 16, {21.6, 85.3, 144.2, 348.8, 346.8});
  EXPECT_THAT(column(1), ElementsAre("21.60 ns", "144.2 ns", "347.8 ns"));
}

TEST_F(Caches, ThreeSizesCanShowThreeLevels) {
  walk(64 * kib, 256, {22, 144});
  walk(gib, 1, {347});
  EXPECT_THAT(column(0), ElementsAre("L1", "L2", "memory"));
}

TEST_F(Caches, AMemoryThatIsOnlyALittleSlowerIsStillALevel) {
  walk(16 * kib, 4, {15, 15, 90, 140, 140, 140, 205, 205, 205});
  EXPECT_THAT(column(1), ElementsAre("15.00 ns", "140.0 ns", "205.0 ns"));
}

TEST_F(Caches, WhatTheDeviceDoesNotReportIsNotNamedWithCertainty) {
  record.devices.front().cache_bytes = 4 * mib;
  walk(256 * kib, 4, {90, 90, 90, 140, 140, 240, 240});
  EXPECT_THAT(column(0), ElementsAre("L2", "a further cache, or memory", "memory"));
  record.devices.front().cache_bytes.reset();
  record.results.resize(5);
  EXPECT_THAT(column(0), ElementsAre("L2", "a further cache, or memory"));
}

TEST_F(Caches, AFineSweepTakesNoSlopeForALevel) {
  for (int step = 0; step <= 128; ++step) {
    const double bytes = 16 * kib * std::exp2(step / 8.0);
    const auto missed = [&](double cache) { return std::max(0.0, 1 - (cache / bytes)); };
    walk(static_cast<std::uint64_t>(bytes), 1,
         {22 + (122 * missed(200 * kib)) + (200 * missed(24 * mib))});
  }
  EXPECT_THAT(column(0), ElementsAre("L1", "L2", "memory"));
}

TEST_F(Caches, ACpuHasThreeAndOneMemoryHoweverItsLatencyClimbs) {
  record.devices.front().kind = DeviceKind::cpu;
  walk(16 * kib, 2, {1, 1, 4, 4, 4, 4.5, 9, 20, 21, 22, 45, 80, 95, 110, 130, 160, 190});
  EXPECT_THAT(column(0), ElementsAre("L1", "L2", "L3", "memory"));
  record.results.erase(record.results.begin(), record.results.begin() + 2);
  EXPECT_THAT(column(0), ElementsAre("a cache", "a cache", "memory"));
}

TEST_F(Caches, OneDisturbedSizeMakesNoLevel) {
  record.devices.front().kind = DeviceKind::cpu;
  walk(8 * kib, 2,
       {1.616, 2.788, 1.559, 4.075, 4.136, 7.1, 11.68, 16.14, 16.7, 17.21, 16.78, 158.8, 127.8,
        139.3, 140.4});
  EXPECT_THAT(column(0), ElementsAre("L1", "L2", "L3", "memory"));
}

TEST_F(Caches, BandwidthIsThatOfTheLevelsLargestSizeAndOfRereadIfThereIsOne) {
  walk_an_h100();
  for (const auto& [bytes, gb_per_s] :
       {std::pair{64 * kib, 30}, {16 * mib, 3300}, {64 * mib, 2600}, {gib, 3100}}) {
    add(Benchmark::read, bytes, gb_per_s);
  }
  EXPECT_THAT(column(3), ElementsAre("over 30.00", "over 3300", "3100"));
  for (const auto& [bytes, gb_per_s] :
       {std::pair{32 * kib, 25'000}, {512 * kib, 9000}, {8 * mib, 5500}, {256 * mib, 4000}}) {
    add(Benchmark::reread, bytes, gb_per_s);
  }
  EXPECT_THAT(column(3), ElementsAre("25000", "5500", "3100"));
}

TEST_F(Caches, ASweepOfReadAloneGoesByTheDevicesCache) {
  for (const auto& [bytes, gb_per_s] : {std::pair{mib, 400}, {16 * mib, 3300}, {gib, 3100}}) {
    add(Benchmark::read, bytes, gb_per_s);
  }
  EXPECT_THAT(rows(), ElementsAre(Cells{"L2", "-", "50 MiB, as the device says", "over 3300"},
                                  Cells{"memory", "-", "-", "3100"}));
}

TEST_F(Caches, AWalkThroughHostMemoryShowsNone) {
  walk(16 * kib, 16, {650, 655, 660}, Memory::pinned);
  EXPECT_THAT(rows(), ElementsAre(Cells{"host memory", "655.0 ns", "-", "-"}));
}

}  // namespace
}  // namespace gpubench::test
