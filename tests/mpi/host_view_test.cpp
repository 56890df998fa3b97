#include "mpi/host_view.hpp"

#include <gmock/gmock.h>

namespace gpubench::mpi {
namespace {

// A GPU for each letter, and then the CPU.
RankInventory inventory_of(int rank, std::string_view cards) {
  Discovery found{.backend = "opencl"};
  for (const char card : cards) {
    found.devices.push_back({.backend = "opencl",
                             .index = found.devices.size(),
                             .name = "H100",
                             .uuid = std::string{card}});
  }
  found.devices.push_back({.backend = "opencl", .index = cards.size(), .kind = DeviceKind::cpu});
  return {.rank = rank, .backends = {found}};
}

TEST(HostView, HasEachDeviceOnceAndGivesEachCaseToTheFirstRankThatCanRunIt) {
  const HostView view(
      std::vector{inventory_of(2, ""), inventory_of(5, "AB"), inventory_of(7, "CB")});
  std::string order;
  for (const DeviceInfo& device : view.backends().at(0).devices) {
    order += device.uuid.value_or("cpu") + std::to_string(device.index);
  }
  EXPECT_EQ(order, "A0B1C2cpu3");
  EXPECT_EQ(view.rank_for({"opencl:1"}), 5);
  EXPECT_EQ(view.rank_for({"opencl:3"}), 2);
  EXPECT_EQ(view.rank_for({"opencl:1", "opencl:2"}), 7);
  EXPECT_EQ(view.rank_for({"opencl:0", "opencl:2"}), std::nullopt);
  EXPECT_EQ(view.rank_for({"opencl:1", "opencl:0", "opencl:2"}), std::nullopt);
  EXPECT_EQ(view.index_for(7, "opencl:2"), 0);
  EXPECT_EQ(view.index_for(2, "opencl:3"), 0);
}

TEST(HostView, NamelessCardsAreOneOnlyUnderTheSameVariables) {
  std::vector inventories{inventory_of(0, "A"), inventory_of(1, "A"), inventory_of(2, "A")};
  for (RankInventory& inventory : inventories) {
    inventory.backends[0].devices[0].uuid.reset();
    inventory.environment["ROCR_VISIBLE_DEVICES"] = inventory.rank == 2 ? "1" : "0";
  }
  const HostView view(inventories);
  EXPECT_EQ(view.backends().at(0).devices.size(), 3);
  EXPECT_EQ(view.rank_for({"opencl:1"}), 2);
}

TEST(HostView, KeepsAnyRanksFaultButNotWhatOneRankMerelyLacks) {
  std::vector inventories{inventory_of(0, "A"), inventory_of(1, "A")};
  Discovery& second = inventories[1].backends[0];
  second.problems = {{.code = Code::no_device, .cause = "a"},
                     {.code = Code::gpu_busy, .cause = "b", .is_fault = true}};
  second.devices[0].problem = driver_fault("lost");
  const Discovery merged = HostView(inventories).backends().at(0);
  ASSERT_EQ(merged.problems.size(), 1);
  EXPECT_EQ(merged.problems[0].code, Code::gpu_busy);
  EXPECT_TRUE(merged.devices.at(0).problem.has_value());
}

TEST(HostView, NumbersAJobsDevicesAsItsRankDoes) {
  const HostView view(std::vector{inventory_of(0, "AB"), inventory_of(1, "CB")});
  const Plan plan{.jobs = {{.job = {.devices = {1, 2}}, .device_ids = {"opencl:1", "opencl:2"}}}};
  EXPECT_TRUE(view.jobs_of(0, plan).empty());
  EXPECT_EQ(view.jobs_of(1, plan).at(0).job.devices, (std::vector<std::size_t>{1, 0}));
}

TEST(HostState, CarriesAnyPathButNotToAnotherVersion) {
  std::string line = encode(HostState{.saved_as = {"caf\xE9"}});
  EXPECT_EQ(decode_host_state(line).saved_as.text, "caf\xE9");
  line.insert(line.rfind(gpubench_version()), "9");
  EXPECT_THROW(decode_host_state(line), std::runtime_error);
}

}  // namespace
}  // namespace gpubench::mpi
