#include "../spec/specs.hpp"
#include "base/json.hpp"
#include "draw.hpp"
#include "model/benchmarks.hpp"
#include "spec/write.hpp"
#include "support/cases.hpp"

namespace gpubench::test {
namespace {

struct DrawnEntry {
  Json json;
  std::size_t combinations = 1;
};

// All of its combinations make sense.
DrawnEntry draw_entry(Draw& draw) {
  const BenchmarkTraits traits = draw.one_of(benchmarks());
  DrawnEntry entry{.json = {{"benchmark", name_of(traits.benchmark)}}};
  const auto give = [&](std::string_view key, const std::set<std::string>& values) {
    if (!values.empty()) {
      entry.json[std::string{key}] = values;
      entry.combinations *= values.size();
    }
  };
  for (const Axis& axis : axes()) {
    std::set<std::string> values;
    for (const std::string_view choice : axis.choices(traits.benchmark)) {
      if (choice != "staged" && choice != "batch" && draw.below(3) == 0) {
        values.emplace(choice);
      }
    }
    give(axis.name, values);
  }
  std::set<std::string> sizes;
  for (auto count = traits.default_bytes > 0 ? draw.below(4) : 0; count > 0; --count) {
    sizes.insert(std::to_string(128 * draw.size(30)));
  }
  give("size", sizes);
  return entry;
}

Spec spec_of(const Json& entry) {
  return spec_from(Json{{"benchmarks", entry}}.dump());
}

TEST(Specs, AnEntryGivesEachCombinationOnceUnderANameOfItsOwn) {
  for_seeds(300, [](Draw& draw) {
    const DrawnEntry entry = draw_entry(draw);
    const auto names = case_names(spec_of(entry.json));
    EXPECT_EQ(names.size(), entry.combinations) << entry.json;
    EXPECT_EQ(std::set(names.begin(), names.end()).size(), names.size()) << entry.json;
  });
}

TEST(Specs, TheResolvedSpecRepeatsTheCases) {
  for_seeds(200, [](Draw& draw) {
    const Spec spec = spec_of(Json::array({draw_entry(draw).json, draw_entry(draw).json}));
    EXPECT_EQ(case_names(spec_from(parse_json(spec_to_text(spec)).dump())), case_names(spec));
  });
}

TEST(Specs, LetterCaseAndTheOrderOfKeysChangeNothing) {
  for_seeds(200, [](Draw& draw) {
    const Json entry = draw_entry(draw).json;
    std::string text = nlohmann::json{{"benchmarks", nlohmann::json::parse(entry.dump())}}.dump();
    for (char& letter : text) {
      letter = draw.coin() ? static_cast<char>(std::toupper(letter)) : letter;
    }
    EXPECT_EQ(case_names(spec_from(text)), case_names(spec_of(entry))) << text;
  });
}

}  // namespace
}  // namespace gpubench::test
