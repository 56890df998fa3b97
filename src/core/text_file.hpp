#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace gpubench {

// UTF-8 without a byte-order mark, from UTF-8 or UTF-16 with or without one.
std::string to_utf8(std::string bytes);

// The file as UTF-8. Throws InputError.
std::string read_text_file(const std::filesystem::path& path);

}  // namespace gpubench
