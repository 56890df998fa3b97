#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpubench {

// Saved output, read line by line. A line comes without what terminals, CI services, Markdown and
// web pages add to it, and with single spaces between its words.
class Log {
 public:
  Log(std::string_view text, std::string file);

  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] bool is_at_end() const { return position_ >= lines_.size(); }
  // Empty at the end.
  [[nodiscard]] const std::string& line() const { return line_at(number()); }
  [[nodiscard]] const std::string& line_at(std::size_t number) const;
  // The first after this one that is not blank.
  [[nodiscard]] const std::string& next_line() const;
  // From 1.
  [[nodiscard]] std::size_t number() const { return position_ + 1; }
  // That of the last line before this one that is not blank.
  [[nodiscard]] std::size_t previous_number() const;

  // To the next line that is not blank.
  void advance();

  // Throws InputError: "FILE:LINE: message".
  [[noreturn]] void fail_at(std::size_t number, std::string_view message) const;
  [[noreturn]] void fail(std::string_view message) const { fail_at(number(), message); }
  [[noreturn]] void fail_as_damaged() const;
  // For a run that stops before this line.
  [[noreturn]] void fail_as_cut_off(std::string_view where) const;
  [[noreturn]] void fail_for_want_of_closing(std::string_view closing) const;

 private:
  std::string file_;
  // With a blank one at the end.
  std::vector<std::string> lines_;
  std::size_t position_ = 0;
};

// What follows `prefix`, trimmed; null unless the text starts with it.
std::optional<std::string> after(std::string_view prefix, std::string_view text);

// The number and the rest of "3: NVIDIA H200".
std::optional<std::pair<std::size_t, std::string>> numbered(std::string_view text);

}  // namespace gpubench
