#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/tolerance.hpp"
#include "output/check.hpp"
#include "output/formats/document.hpp"
#include "output/formats/xml.hpp"
#include "report/report.hpp"

// The pieces that the parts of the page share. Arguments are plain text unless they say markup.
namespace gpubench::html {

// A report, under a name that no other on the page has.
struct Source {
  const Report* report = nullptr;
  const CheckView* check = nullptr;
  std::string name;
  bool is_alone = false;
  // False where the page's title names the only one.
  bool names_models = false;

  // "H200, node17 cuda:0", or just "cuda:0" on a page of one report and one model.
  [[nodiscard]] std::string label(const DeviceInfo& device) const;
};

// "9.2 µs" for "9.2 us", which is for terminals.
std::string with_micro_sign(std::string figure);

// How far an axis of times reaches at least, each way and as a logarithm. With less than the
// tolerance, healthy noise would look like a change.
double least_reach(const Tolerance& tolerance);

std::string table(const Grid& grid);

// Without its title.
std::string table_and_notes(const Section& section);

// Of one device.
std::string titled_card(std::string_view title, const Source& source, const DeviceInfo& device,
                        std::string_view markup);

// Closed until the reader opens it.
std::string folded(std::string_view summary, std::string_view markup);

// The first `most` pieces of markup, and the rest folded away.
std::string first_few(std::span<const std::string> markup, std::size_t most);

// Nothing if there is no markup.
std::string section(std::string_view title, std::string_view lead, std::string_view markup);

// All of a document but its title.
std::string verdict_and_sections(const Document& document, bool passes);

// The whole file. `style` is the CSS class of its main part.
std::string page(std::string_view title, std::string_view lead, std::string_view style,
                 std::string_view markup);

// Groups items under their keys, in the order in which the keys first come.
template <class Item>
class Groups {
 public:
  void add(const std::string& key, Item item) {
    const auto [known, is_new] = index_.emplace(key, groups_.size());
    if (is_new) {
      groups_.emplace_back(key, std::vector<Item>{});
    }
    groups_[known->second].second.push_back(std::move(item));
  }

  [[nodiscard]] bool has(const std::string& key) const { return index_.contains(key); }
  auto begin() { return groups_.begin(); }
  auto end() { return groups_.end(); }

 private:
  std::vector<std::pair<std::string, std::vector<Item>>> groups_;
  std::map<std::string, std::size_t> index_;
};

}  // namespace gpubench::html
