#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

namespace gpubench {

using TellNote = std::function<void(const std::string&)>;

// The specs that can be run by name: those in ./configs, and the shipped ones that none of them
// replaces. A note tells of each replacement, and of each file there that is no spec.
std::map<std::string, std::filesystem::path> named_specs(const std::filesystem::path& shipped,
                                                         const TellNote& tell);

// The file that a SPEC argument stands for, with the notes on that name. Throws InputError.
std::filesystem::path locate_spec(const std::string& argument, const std::filesystem::path& shipped,
                                  const TellNote& tell);

}  // namespace gpubench
