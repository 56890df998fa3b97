#include <utility>

#include "base/size.hpp"
#include "compat/import/nvbandwidth.hpp"

namespace gpubench {
namespace {

bool names_the_tool(std::string_view word) {
  return word == "nvbandwidth" || word.ends_with("/nvbandwidth") ||
         word.ends_with("nvbandwidth.exe");
}

std::uint64_t bytes_of(std::string_view mebibytes) {
  const auto number = parse_unsigned(mebibytes.substr(0, mebibytes.find(';'))).value_or(0);
  return number <= largest_size / mib ? number * mib : 0;
}

std::optional<NvbandwidthCommand> command_in(std::string_view line) {
  auto words = split(line, ' ');
  std::erase(words, "");
  auto word = std::ranges::find_if(words, names_the_tool);
  if (word == words.end()) {
    return std::nullopt;
  }
  NvbandwidthCommand command{.is_in_a_loop = contains(words, "do")};
  for (; word != words.end() && *word != "|"; ++word) {
    command.uses_huge_pages |= *word == "-H" || *word == "--useHugePages";
    for (const std::string_view flag : {"--bufferSize=", "--bufferSize", "-b"}) {
      if (const auto rest = after(flag, *word)) {
        command.bytes = bytes_of(rest->empty() && word + 1 != words.end() ? *(word + 1) : *rest);
        break;
      }
    }
  }
  return command;
}

}  // namespace

NvbandwidthCommand command_above(const Log& log, std::size_t earliest,
                                 const NvbandwidthCommand& previous) {
  std::optional<NvbandwidthCommand> last;
  std::string line;
  for (std::size_t number = earliest; number < log.number(); ++number) {
    line += log.line_at(number);
    if (line.ends_with('\\')) {
      line.back() = ' ';
      continue;
    }
    if (const auto command = command_in(std::exchange(line, ""))) {
      last = command;
    }
  }
  return last.value_or(previous.is_in_a_loop ? previous : NvbandwidthCommand{});
}

}  // namespace gpubench
