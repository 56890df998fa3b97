#include "analysis/check/node.hpp"
#include "analysis/findings/figures.hpp"
#include "base/size.hpp"
#include "output/pieces.hpp"
#include "support/reports.hpp"

namespace gpubench::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class PieceStudies : public testing::Test {
 protected:
  // As an H100 gives them.
  PieceStudies() {
    record.results = {measured("cuda:0", transfer(Benchmark::h2d, bytes), bytes / 46.4e9)};
    for (const auto& [piece, api, batch, kernel] : {std::tuple{4 * kib, 1.5, 2.4, 47.0},
                                                    {256 * kib, 30.5, 42.5, 46.8},
                                                    {mib, 42.5, 46, 46.5}}) {
      add(Method::api, piece, api);
      add(Method::batch, piece, batch);
      add(Method::kernel, piece, kernel);
    }
  }

  Result& add(Method method, std::uint64_t piece, double gb_per_s, std::uint64_t pitch = 0) {
    return record.results.emplace_back(
        measured("cuda:0", in_pieces(Benchmark::h2d, method, bytes / piece, piece, pitch),
                 bytes / gb_per_s / 1e9));
  }

  [[nodiscard]] PieceStudy study() const { return piece_studies(record).at(0); }

  static constexpr std::uint64_t bytes = 64 * mib;
  Record record = healthy_report("a").record;
};

TEST_F(PieceStudies, NameTheWinnerAndThoseLevelWithIt) {
  EXPECT_EQ(study().name, "h2d/pinned/64MiB");
  EXPECT_THAT(study().winners(4 * kib), ElementsAre("kernel"));
  EXPECT_THAT(study().winners(mib), ElementsAre("kernel", "batch"));
}

TEST_F(PieceStudies, RowsAreShownButWinNothing) {
  add(Method::api, 4 * kib, 55, 8 * kib);
  add(Method::api, mib, 55, 2 * mib);
  EXPECT_EQ(study().ways.back().name, "rows");
  EXPECT_THAT(study().winners(4 * kib), ElementsAre("kernel"));
  add(Method::api, mib, 50, 4 * mib);
  EXPECT_EQ(study().ways.back().name, "rows 4MiB apart");
}

TEST_F(PieceStudies, PlainCallsAreGoodEnoughOnlyIfTheyStaySo) {
  EXPECT_THAT(section_of(study()).notes.back(), HasSubstr("good enough from 1MiB on"));
  add(Method::api, 4 * mib, 30);
  EXPECT_THAT(section_of(study()).notes.back(), HasSubstr("not good enough: at 4MiB"));
}

TEST_F(PieceStudies, PlainCallsAloneAreHeldAgainstTheWholeCopyOrNothing) {
  std::erase_if(record.results,
                [](const Result& row) { return row.work.value().method != Method::api; });
  EXPECT_THAT(study().winners(mib), ElementsAre());
  EXPECT_EQ(study().plain_calls().value().good_from, mib);
  record.results.erase(record.results.begin());
  EXPECT_FALSE(study().plain_calls());
}

TEST_F(PieceStudies, AFailedCaseWinsNothingAndAnUnsupportedWayHasNoColumn) {
  for (Result& row : record.results) {
    if (row.work.value().method == Method::batch) {
      fail(row, Status::unsupported);
    }
  }
  fail(record.results.at(3));
  EXPECT_EQ(study().ways.size(), 2);
  EXPECT_THAT(section_of(study()).grid.rows.at(0).cells, ElementsAre("4KiB", "1.500", "-", "-"));
}

TEST_F(PieceStudies, SlowPiecesAreNoFaultOfTheCard) {
  record.results.push_back(
      measured("cuda:0", in_pieces(Benchmark::d2d, Method::api, 1 << 16, 4 * kib), 0.2));
  EXPECT_THAT(diagnose_figures(record.devices.front(), record), testing::IsEmpty());
  EXPECT_EQ(Node(record, false).figures().size(), 1);
}

}  // namespace
}  // namespace gpubench::test
