#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace gpubench {

// The specs that can be run by name: the shipped ones, then those in ./configs.
std::map<std::string, std::filesystem::path> named_specs(const std::filesystem::path& shipped);

// The file that a SPEC argument stands for. Throws InputError.
std::filesystem::path locate_spec(const std::string& argument,
                                  const std::filesystem::path& shipped);

}  // namespace gpubench
