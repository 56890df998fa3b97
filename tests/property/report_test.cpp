#include "base/json.hpp"
#include "drawn_report.hpp"
#include "report/json.hpp"
#include "report/read.hpp"

namespace gpubench::test {
namespace {

std::string draw_text(Draw& draw) {
  constexpr std::array pieces{"a",  "Z",  " ",  "\"", "\\", "\n", "\t",
                              ",]", ",}", "//", "/*", "é",  "😀"};
  std::string text = "x";
  for (auto count = draw.below(8); count > 0; --count) {
    text += draw.one_of(pieces);
  }
  return text;
}

TEST(Reports, ReadBackAsTheyWereSavedInAnyLayout) {
  for_seeds(60, [](Draw& draw) {
    Report report = draw_report(draw, 1 + draw.below(3));
    report.complete = draw.coin();
    report.host.name = draw_text(draw);
    report.labels[draw_text(draw)] = draw_text(draw);
    report.record.devices.back().name = draw_text(draw);
    report.record.findings.push_back(
        {.code = FindingCode::named("drawn"), .message = draw_text(draw)});
    for (Result& result : report.record.results) {
      if (draw.below(4) == 0) {
        fail(result, draw.one_of(std::array{Status::failed, Status::skipped, Status::unsupported}));
        result.reason = draw_text(draw);
      }
    }
    const std::string saved = to_json_text(report);
    // With sorted keys and escaped letters, as from Python or jq.
    const std::string rewritten = nlohmann::json::parse(saved).dump(2, ' ', true);
    EXPECT_EQ(to_json_text(parse_report(saved, "saved")), saved);
    EXPECT_EQ(to_json_text(parse_report(rewritten, "rewritten")), saved);
  });
}

}  // namespace
}  // namespace gpubench::test
