#include "report/file_writing.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <random>
#include <tuple>

#include "base/descriptor.hpp"
#include "base/resource.hpp"
#include "base/text.hpp"

namespace gpubench {
namespace {

namespace fs = std::filesystem;

// Never ends in .json, so that nothing takes it for a report. The name is random because hosts that
// share a folder do not share process numbers.
class TemporaryFile : public Resource {
 public:
  explicit TemporaryFile(const fs::path& folder, mode_t mode = 0666)
      : path_(folder / fmt::format(".gpubench-{:08x}{:08x}.tmp", std::random_device{}(),
                                   std::random_device{}())),
        file_(checked(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode),
                      "creating a file")) {}
  ~TemporaryFile() override { unlink(path_.c_str()); }

  void copy_permissions(const fs::path& model, const struct stat& status) const {
    // Only root can give a file away, but its owner can still give it to a group.
    if (fchown(file_.number(), status.st_uid, status.st_gid) != 0) {
      std::ignore = fchown(file_.number(), static_cast<uid_t>(-1), status.st_gid);
    }
    // With an access list, the mode's group bits are the list's mask. Without the list they would
    // open the file to its group.
    constexpr const char* access_list = "system.posix_acl_access";
    std::string list(XATTR_SIZE_MAX, '\0');
    if (const auto size = getxattr(model.c_str(), access_list, list.data(), list.size());
        size > 0) {
      checked(
          fsetxattr(file_.number(), access_list, list.data(), static_cast<std::size_t>(size), 0),
          "keeping the access list");
    }
    checked(fchmod(file_.number(), status.st_mode & ACCESSPERMS), "keeping the mode");
  }

  void write(std::string_view text) const {
    write_all(file_.number(), text);
    checked(fsync(file_.number()), "flushing");
  }

  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  Descriptor file_;
};

// False if the name is taken. NFS has only the first way, FAT only the second.
bool place_without_replacing(const fs::path& from, const fs::path& to) {
  if (link(from.c_str(), to.c_str()) == 0 ||
      (errno != EEXIST &&
       renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0)) {
    return true;
  }
  if (errno != EEXIST) {
    checked(-1, "naming the report");
  }
  return false;
}

void replace_by_renaming(const fs::path& file, std::string_view text, const fs::path& model) {
  struct stat status{};
  const bool has_model = stat(model.c_str(), &status) == 0;
  // Nobody else may open it before it has the model's permissions.
  const TemporaryFile temporary(file.parent_path(), has_model ? 0600 : 0666);
  if (has_model) {
    temporary.copy_permissions(model, status);
  }
  temporary.write(text);
  checked(std::rename(temporary.path().c_str(), file.c_str()), "renaming");
}

// What is added at the end goes first, so that a full disk is met before the old text is touched.
void write_in_place(const fs::path& path, std::string_view text) {
  const Descriptor file(checked(open(path.c_str(), O_WRONLY | O_CLOEXEC), "opening"));
  const auto old_size = static_cast<off_t>(fs::file_size(path));
  const auto overlap = std::min(static_cast<std::size_t>(old_size), text.size());
  const auto write_at = [&](off_t offset, std::string_view part) {
    checked(lseek(file.number(), offset, SEEK_SET) == offset ? 0 : -1, "seeking");
    write_all(file.number(), part);
  };
  try {
    write_at(old_size, text.substr(overlap));
  } catch (const std::system_error&) {
    std::ignore = ftruncate(file.number(), old_size);
    throw;
  }
  write_at(0, text.substr(0, overlap));
  checked(ftruncate(file.number(), static_cast<off_t>(text.size())), "shortening");
  checked(fsync(file.number()), "flushing");
}

}  // namespace

void require_writable_folder(const fs::path& folder) {
  TemporaryFile(folder).write("{}\n");
}

fs::path create_file(const fs::path& file, std::string_view text) {
  const TemporaryFile temporary(file.parent_path());
  temporary.write(text);
  fs::path candidate = file;
  for (int number = 2; !place_without_replacing(temporary.path(), candidate); ++number) {
    candidate.replace_filename(
        fmt::format("{}-{}{}", file.stem().string(), number, file.extension().string()));
  }
  return candidate;
}

void replace_file(const fs::path& file, std::string_view text, const fs::path& model) {
  try {
    replace_by_renaming(file, text, model);
  } catch (const std::system_error& error) {
    // The file is a mount point, or another user's in a sticky folder, or the folder is read-only.
    constexpr std::array only_stop_renaming{EBUSY, EXDEV, EPERM, EACCES, EROFS};
    if (!contains(only_stop_renaming, error.code().value()) || !fs::exists(file)) {
      throw;
    }
    write_in_place(file, text);
  }
}

}  // namespace gpubench
