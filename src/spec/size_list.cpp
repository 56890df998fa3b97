#include "spec/size_list.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/error.hpp"
#include "base/size.hpp"
#include "base/text.hpp"
#include "spec/spec.hpp"

namespace gpubench {
namespace {

void require_ascending(std::uint64_t from, std::uint64_t to) {
  if (from > to) {
    throw InputError(fmt::format("the range runs from {} down to {}; put the smaller size first",
                                 exact_size(from), exact_size(to)));
  }
}

bool is_a_size(const std::string& text) {
  try {
    return parse_buffer_size(text) > 0;
  } catch (const InputError&) {
    return false;
  }
}

// As the two halves of "1,500MB" or "1,5GB". "512,1KiB" cannot be: 512.1 KiB splits a byte.
void require_two_sizes(std::string_view before, std::string_view after) {
  if (const auto dots = before.rfind(".."); dots != std::string_view::npos) {
    before.remove_prefix(dots + 2);
  }
  after = after.substr(0, after.find(".."));
  const std::size_t digits = std::min(after.find_first_not_of("0123456789"), after.size());
  if (before.size() > 3 || !parse_unsigned(before) || digits == 0) {
    return;
  }
  const bool may_be_thousands = digits == 3 && (after.size() > 3 || after.starts_with('0'));
  if (may_be_thousands || is_a_size(fmt::format("{}.{}", before, after))) {
    throw InputError(fmt::format("{0},{1} could be one size or two; write {0}{2}{1} or {0}B,{1}",
                                 before, after, may_be_thousands ? "" : "."));
  }
}

}  // namespace

Sizes sizes_by_factor(std::uint64_t from, std::uint64_t to, double times) {
  require_ascending(from, to);
  if (times <= 1) {
    throw InputError("\"times\" must be more than 1");
  }
  const auto first = static_cast<double>(from);
  require_few_enough_cases(std::log(static_cast<double>(to) / first) / std::log(times));
  Sizes sizes;
  for (int power = 0;; ++power) {
    const double size = std::round(first * std::pow(times, power));
    if (size > static_cast<double>(to)) {
      return sizes;
    }
    sizes.push_back(static_cast<std::uint64_t>(size));
  }
}

Sizes sizes_by_step(std::uint64_t from, std::uint64_t to, std::uint64_t step) {
  require_ascending(from, to);
  const std::uint64_t count = ((to - from) / step) + 1;
  require_few_enough_cases(static_cast<double>(count));
  Sizes sizes;
  for (std::uint64_t size = from; size <= to; size += step) {
    sizes.push_back(size);
  }
  return sizes;
}

Sizes parse_sizes(std::string_view text, std::uint64_t least) {
  const auto dots = text.find("..");
  if (dots == std::string_view::npos) {
    return {parse_size(text, least)};
  }
  if (text.substr(dots).starts_with("...")) {
    throw InputError(fmt::format("bad range {}: write two dots, like 4KiB..1GiB", in_quotes(text)));
  }
  const std::uint64_t from = parse_buffer_size(text.substr(0, dots));
  return sizes_by_factor(from, parse_buffer_size(text.substr(dots + 2)), 2);
}

Sizes parse_size_flags(std::span<const std::string> flags, std::uint64_t least) {
  Sizes sizes;
  for (const std::string& flag : flags) {
    const auto parts = split(flag, ',');
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (i + 1 < parts.size()) {
        require_two_sizes(parts[i], parts[i + 1]);
      }
      append_sizes(sizes, parse_sizes(parts[i], least));
    }
  }
  return sizes;
}

std::vector<std::string> spelled(const Sizes& sizes) {
  std::vector<std::string> values(sizes.size());
  std::ranges::transform(sizes, values.begin(), exact_size);
  return values;
}

void append_sizes(Sizes& sizes, const Sizes& more) {
  require_few_enough_cases(static_cast<double>(sizes.size() + more.size()));
  sizes.insert(sizes.end(), more.begin(), more.end());
}

}  // namespace gpubench
