#include "model/card.hpp"

#include <gtest/gtest.h>

namespace gpubench::test {
namespace {

TEST(Cards, GoByTheirUuidAndWithoutOneByTheirAddress) {
  const DeviceInfo card{.uuid = "a", .pci = "1"};
  EXPECT_EQ(match_cards(card, {.uuid = "a", .pci = "2"}), CardMatch::same_uuid);
  EXPECT_EQ(match_cards(card, {.uuid = "b", .pci = "1"}), CardMatch::other_card_in_same_slot);
  EXPECT_EQ(match_cards(card, {.uuid = "b"}), CardMatch::different);
  EXPECT_EQ(match_cards(card, {.pci = "1"}), CardMatch::same_address);
  EXPECT_EQ(match_cards(card, {.pci = "2"}), CardMatch::different);
  EXPECT_EQ(match_cards(card, {}), CardMatch::unknown);
}

TEST(Cards, ACpuIsNoneWhateverItsUuid) {
  const DeviceInfo cpu{.kind = DeviceKind::cpu, .uuid = "a"};
  EXPECT_EQ(match_cards(cpu, cpu), CardMatch::unknown);
  EXPECT_EQ(match_cards(cpu, {.uuid = "a"}), CardMatch::different);
  EXPECT_EQ(card_uuid(cpu), std::nullopt);
}

TEST(Cards, AreOneThroughEveryApiAndDriverButMigSlicesAreSeparate) {
  std::vector<DeviceInfo> devices{{.backend = "cuda", .uuid = "a", .pci = "1"},
                                  {.backend = "cuda", .index = 1, .uuid = "a", .pci = "1"},
                                  {.backend = "opencl", .pci = "1"},
                                  {.backend = "openmp"}};
  EXPECT_TRUE(is_same_card(devices[0], devices[1]));
  devices[0].facts.mig = devices[1].facts.mig = true;
  EXPECT_FALSE(is_same_card(devices[0], devices[1]));
  EXPECT_EQ(first_of_card(devices, devices[2]).id(), "cuda:0");
  EXPECT_EQ(card_key(devices, devices[2]), "a");
  EXPECT_EQ(card_key(devices, devices[3]), "openmp:0");
}

}  // namespace
}  // namespace gpubench::test
