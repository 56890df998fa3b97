#include "machine/card_probe.hpp"

#include <fmt/format.h>

#include "machine/identity.hpp"
#include "model/limits.hpp"
#include "support/reports.hpp"
#include "support/scratch_folder.hpp"

namespace gpubench::test {
namespace {

namespace fs = std::filesystem;

// The places in fake_driver/driver.cpp.
enum class Bus : std::uint8_t {
  healthy,
  sick,
  sliced,
  c2c,
  nvlink,
  integrated,
  mute,
  in_narrow_slot,
  empty
};
using enum Bus;

class Probing : public testing::Test {
 protected:
  // Described, and then read under load.
  DeviceInfo probe(Bus bus, const char* library, std::uint32_t vendor = nvidia_vendor_id,
                   const std::string& name = "H100") const {
    CardProbe cards(SystemFiles(root.path()), {.nvml = library, .cuda = library});
    DeviceInfo device{
        .name = name, .pci = pci_address(0, static_cast<unsigned>(bus), 0, 0), .vendor_id = vendor};
    cards.describe(device);
    EXPECT_EQ(device.facts.link_width, std::nullopt);
    EXPECT_EQ(cards.read_under_load(device, false).link_width, std::nullopt);
    device.facts.absorb(cards.read_under_load(device, true));
    return device;
  }

  Facts from_sysfs(std::uint32_t vendor = nvidia_vendor_id) const {
    return probe(healthy, "libabsent.so", vendor).facts;
  }

  // `path` is below the host bridge, and `link` the speeds and widths: now, then at most.
  void plug(const fs::path& path, const std::array<const char*, 4>& link,
            const char* vendor = "0x10de") const {
    const fs::path folder = "sys/devices/pci0000:00" / path;
    const std::array files{"current_link_speed", "current_link_width", "max_link_speed",
                           "max_link_width"};
    for (std::size_t i = 0; i < files.size(); ++i) {
      root.write(folder / files.at(i), fmt::format("{}\n", link.at(i)));
    }
    root.write(folder / "vendor", fmt::format("{}\n", vendor));
    const fs::path entry = root.path("sys/bus/pci/devices" / path.filename());
    fs::create_directories(entry.parent_path());
    fs::remove(entry);
    fs::create_symlink(root.path(folder), entry);
  }

  static constexpr const char* card = "port/0000:00:00.0";
  static constexpr std::array full{"32.0 GT/s PCIe", "16", "32.0 GT/s PCIe", "16"};
  ScratchFolder root;
};

TEST_F(Probing, GivesAnH100ItsLimits) {
  const DeviceInfo device = probe(healthy, FAKE_DRIVER_PATH);
  EXPECT_NEAR(device.facts.link_limit_gb_per_s().value(), 63.015, 0.001);
  EXPECT_NEAR(device.facts.memory_limit_gb_per_s.value(), 3352.32, 0.001);
  EXPECT_EQ(device.cache_bytes, 52'428'800);
  EXPECT_EQ(device.facts.throttle_reasons, std::set<std::string>{});
  EXPECT_EQ(device.facts.other_processes, 0);
  EXPECT_EQ(device.facts.mig, false);
  EXPECT_EQ(device.facts.ecc, std::nullopt);
}

TEST_F(Probing, ReadsASickCardsState) {
  const Facts facts = probe(sick, FAKE_DRIVER_PATH).facts;
  EXPECT_EQ(link_text(facts.link_generation, facts.link_width), "PCIe 3 x8");
  EXPECT_EQ(link_text(facts.link_max_generation, facts.link_max_width), "PCIe 5 x16");
  EXPECT_EQ(facts.clock_mhz, 700);
  EXPECT_EQ(facts.memory_clock_mhz, 2619);
  EXPECT_THAT(facts.throttle_reasons.value(),
              testing::ElementsAre("hardware_slowdown", "hardware_thermal"));
  EXPECT_EQ(facts.other_processes, 2);
}

TEST_F(Probing, ANarrowSlotDoesNotLowerTheLimit) {
  plug("port/0000:07:00.0", full);
  const Facts facts = probe(in_narrow_slot, FAKE_DRIVER_PATH).facts;
  EXPECT_EQ(facts.link_width, 8);
  EXPECT_EQ(facts.link_max_width, 16);
}

TEST_F(Probing, KnowsNoLimitThatDoesNotApply) {
  for (const Bus bus : {c2c, nvlink, integrated}) {
    const Facts facts = probe(bus, FAKE_DRIVER_PATH).facts;
    EXPECT_EQ(facts.link_limit_gb_per_s(), std::nullopt) << static_cast<int>(bus);
    EXPECT_EQ(facts.link_width, std::nullopt);
    EXPECT_EQ(facts.memory_limit_gb_per_s.has_value(), bus != integrated);
  }
  const DeviceInfo slice = probe(sliced, FAKE_DRIVER_PATH);
  EXPECT_EQ(limit_gb_per_s(d2d(large), slice), std::nullopt);
  EXPECT_EQ(limit_gb_per_s(transfer(Benchmark::h2d, large), slice), std::nullopt);
  EXPECT_EQ(slice.facts.other_processes, std::nullopt);
  plug(card, {"16.0 GT/s PCIe", "1", "16.0 GT/s PCIe", "1"});
  EXPECT_EQ(probe(healthy, "libabsent.so", nvidia_vendor_id, "NVIDIA GH200 480GB").facts, Facts{});
}

TEST_F(Probing, WhatNobodyTellsIsNull) {
  EXPECT_EQ(from_sysfs(), Facts{});
  EXPECT_EQ(probe(healthy, "libm.so.6").facts, Facts{});
  EXPECT_EQ(probe(empty, FAKE_DRIVER_PATH).facts, Facts{});
  const Facts facts = probe(mute, FAKE_DRIVER_PATH).facts;
  EXPECT_EQ(facts.link_max_width, std::nullopt);
  EXPECT_EQ(facts.clock_mhz, std::nullopt);

  plug(card, {"Unknown", "0", "7.0 GT/s", "255"});
  root.write(fs::path{"sys/devices/pci0000:00"} / card / "numa_node", "-1\n");
  EXPECT_EQ(from_sysfs(), Facts{});
  const fs::path unreadable = root.path("sys/bus/pci/devices/0000:00:00.0/max_link_width");
  fs::remove(unreadable);
  fs::create_directory(unreadable);
  EXPECT_EQ(from_sysfs(), Facts{});
}

TEST_F(Probing, SysfsStandsInForNvml) {
  plug(card, {"8 GT/s", "4", "32.0 GT/s PCIe", "16"});
  root.write(fs::path{"sys/devices/pci0000:00"} / card / "numa_node", "1\n");
  EXPECT_EQ(from_sysfs(), (Facts{.link_max_generation = 5,
                                 .card_max_generation = 5,
                                 .link_max_width = 16,
                                 .card_max_width = 16,
                                 .numa_node = 1,
                                 .link_generation = 3,
                                 .link_width = 4}));
}

TEST_F(Probing, AnOlderSlotIsTheLimitUnlessItIsVirtual) {
  plug(card, {"16.0 GT/s PCIe", "16", "32.0 GT/s PCIe", "16"});
  plug("port", {"16.0 GT/s PCIe", "16", "16.0 GT/s PCIe", "16"});
  EXPECT_NEAR(from_sysfs().link_limit_gb_per_s().value(), 31.508, 0.001);
  EXPECT_EQ(from_sysfs().card_max_generation, 5);
  root.write("proc/cpuinfo", "flags\t\t: fpu hypervisor\n");
  EXPECT_EQ(from_sysfs().link_max_generation, 5);
}

TEST_F(Probing, ALinkInsideTheCardIsNotItsSlot) {
  plug("port/up/down/0000:00:00.0", full, "0x1002");
  EXPECT_EQ(from_sysfs(amd_vendor_id), Facts{});
  EXPECT_EQ(from_sysfs(intel_vendor_id), Facts{});
  plug("port/up/down", full, "0x1002");
  plug("port/up", {"16.0 GT/s PCIe", "4", "16.0 GT/s PCIe", "16"}, "0x1002");
  EXPECT_EQ(from_sysfs(amd_vendor_id).link_width, 4);
}

TEST(Identity, ACardIsNamedOnlyIfTheDriverKnowsItsMemory) {
  const int third = 3;
  const int none = -1;
  EXPECT_EQ(describe_cuda_card_holding(&third, FAKE_DRIVER_PATH).value().description(),
            ":0 (H100, 0000:03:00.0, GPU-03030303-0303-0303-0303-030303030303)");
  EXPECT_FALSE(describe_cuda_card_holding(&none, FAKE_DRIVER_PATH).has_value());
  EXPECT_FALSE(describe_cuda_card_holding(&third, "no-such-driver.so").has_value());
}

}  // namespace
}  // namespace gpubench::test
