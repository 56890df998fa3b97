#pragma once

#include <filesystem>
#include <string_view>

// Writing a whole file. Each call flushes, since a failing GPU can take the machine down with it,
// and throws std::system_error.
namespace gpubench {

// Throws unless a file can be made and written in that folder.
void require_writable_folder(const std::filesystem::path& folder);

// Never replaces a file: if the name is taken, the stem gets "-2", "-3" and so on. Returns the
// path.
std::filesystem::path create_file(const std::filesystem::path& file, std::string_view text);

// Gives `file` that text, and the permissions and, where that is allowed, the owner of `model`, if
// that exists. A reader sees the old text or the new. The exception is a file that cannot be
// replaced by renaming, such as one mounted into a container, which is written in place.
void replace_file(const std::filesystem::path& file, std::string_view text,
                  const std::filesystem::path& model);

}  // namespace gpubench
