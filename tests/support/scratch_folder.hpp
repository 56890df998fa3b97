#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "base/resource.hpp"

namespace gpubench::test {

// A folder that lasts as long as this object. Paths are taken below it, absolute ones too.
class ScratchFolder : public Resource {
 public:
  ScratchFolder();
  ~ScratchFolder() override;

  [[nodiscard]] std::filesystem::path path(const std::filesystem::path& below = "") const;
  void write(const std::filesystem::path& file, std::string_view text) const;
  // Empty if there is no such file.
  [[nodiscard]] std::string read(const std::filesystem::path& file) const;
  // Sorted.
  [[nodiscard]] std::vector<std::string> names_in(const std::filesystem::path& folder) const;

 private:
  std::filesystem::path root_;
};

}  // namespace gpubench::test
