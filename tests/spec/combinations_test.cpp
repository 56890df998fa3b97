#include "spec/overrides.hpp"
#include "spec/write.hpp"
#include "specs.hpp"
#include "support/cases.hpp"

namespace gpubench::test {
namespace {

using testing::ElementsAre;

Spec of_d2d(const std::string& keys) {
  return spec_from(R"({"benchmarks": {"benchmark": "d2d", )" + keys + "}}");
}

TEST(Combinations, PiecesTakeRangesInASpecAndAsAFlag) {
  const auto expected = ElementsAre("d2d/api/64MiB", "d2d/api/64MiB/piece=512B",
                                    "d2d/api/64MiB/piece=1KiB", "d2d/api/64MiB/piece=1MiB");
  const Spec spec =
      of_d2d(R"("size": "64M", "piece": [0, {"from": 512, "to": "1k"}, "1 mib..1.5MiB", 1024])");
  EXPECT_THAT(case_names(spec), expected);
  EXPECT_THAT(case_names(spec_from(spec_to_text(spec))), expected);
  EXPECT_THAT(case_names(apply_overrides(of_d2d(R"("size": "64M")"),
                                         {.values_by_axis = {{"piece", {"0,512..1KiB", "1M"}}}})),
              expected);
}

TEST(Combinations, TheDefaultSizeIsWholePiecesThatTakeLittleTimeAndRoom) {
  EXPECT_THAT(case_names(of_d2d(R"("piece": [8, 7680, "128MiB"])")),
              ElementsAre("d2d/api/8MiB/piece=8B", "d2d/api/65535KiB/piece=7680B",
                          "d2d/api/128MiB/piece=128MiB"));
  EXPECT_THAT(case_names(of_d2d(R"("piece": 8, "pitch": "32KiB", "queues": 2)")),
              ElementsAre("d2d/api/256KiB/piece=8B/pitch=32KiB/queues=2"));
}

TEST(Combinations, ThoseWithoutSenseAreDroppedWithANoteOnlyIfAValueIsLost) {
  const auto expansion = [](const std::string& keys) { return expand(of_d2d(keys).entries.at(0)); };
  const Expansion quiet = expansion(R"("method": ["api", "batch"], "piece": [0, "4KiB"])");
  EXPECT_EQ(quiet.cases.size(), 3);
  EXPECT_EQ(quiet.left_out, std::nullopt);
  EXPECT_THAT(expansion(R"("method": ["api", "kernel"], "piece": 8, "pitch": 16)").left_out,
              testing::Optional(testing::HasSubstr("use the method api")));
}

TEST(Combinations, EachRefusalNamesItsRemedy) {
  for (const auto& [keys, remedy] : std::map<std::string, std::string>{
           {R"("method": "batch")", "add piece"},
           {R"("pitch": 4096)", "add piece"},
           {R"("piece": 4096, "pitch": 4000)", "use a pitch from the piece's size"},
           {R"("piece": 4096, "pitch": "2GiB")", "to 1GiB"},
           {R"("piece": 4096, "method": "tma")", "use api, batch or kernel"},
           {R"("piece": 1000, "size": "1MiB")", "use a multiple of 1000 bytes"},
           {R"("piece": 1, "size": "1GiB")", "use a size of at most 1MiB"},
           {R"("queues": 4, "size": 1000)", "fewer queues"},
           {R"("queues": 0)", "from 1 to 32"},
           {R"("queues": 33)", "from 1 to 32"}}) {
    EXPECT_THAT(std::bind_front(of_d2d, keys), is_refused_with(remedy)) << keys;
  }
}

}  // namespace
}  // namespace gpubench::test
