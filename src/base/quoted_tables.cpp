#include "base/quoted_tables.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/frames.h"

namespace tightfit {
namespace {

namespace fs = std::filesystem;

constexpr mode_t kEveryone = 0666;
constexpr mode_t kOwnerAndGroup = 0660;
constexpr mode_t kOwner = 0600;

thread_local const QuotedTables* innermost = nullptr;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

gid_t group_of_new_files_in(const Path& folder) {
  struct stat status{};
  return stat(folder.c_str(), &status) == 0 && (status.st_mode & S_ISGID) != 0 ? status.st_gid : getegid();
}

// The widest mode of a new file of this group that lets in nobody whom `path` keeps out.
mode_t mode_within(const Path& path, gid_t group) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return kOwner;
  const bool is_folder = S_ISDIR(status.st_mode);
  const bool group_may = (status.st_mode & (is_folder ? S_IXGRP : S_IRGRP)) != 0;
  const bool others_may = (status.st_mode & (is_folder ? S_IXOTH : S_IROTH)) != 0;
  if (group_may && others_may) return kEveryone;
  // With an access control list, the group's bits are only a bound on its entries.
  const bool has_list = getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0;
  return group_may && status.st_gid == group && !has_list ? kOwnerAndGroup : kOwner;
}

mode_t mode_quoting(const Path& table, const Path& folder) {
  const gid_t group = group_of_new_files_in(folder);
  std::error_code error;
  // A pipe, or a frame from Python, has no name, and only its owner can read it.
  const Path real = fs::canonical(file_of(table), error);
  if (error) return kOwner;
  mode_t mode = mode_within(real, group);
  for (const auto& entry : fs::recursive_directory_iterator(real, fs::directory_options::skip_permission_denied, error))
    mode &= mode_within(entry.path(), group);
  // A closed folder guards the table, and it guards the new file too only if that lies in it.
  for (Path above = real.parent_path(); std::ranges::mismatch(above, folder).in1 != above.end();
       above = above.parent_path()) {
    mode &= mode_within(above, group);
  }
  return mode;
}

}  // namespace

QuotedTables::QuotedTables(std::vector<Path> tables)
    : tables_(std::move(tables)), outer_(std::exchange(innermost, this)) {
  std::erase(tables_, Path());
}

QuotedTables::~QuotedTables() { innermost = outer_; }

mode_t QuotedTables::mode_for(const Path& file) {
  if (innermost == nullptr) return kEveryone;
  std::error_code error;
  const Path folder = fs::canonical(absolute(file).parent_path(), error);
  if (error) return kOwner;
  mode_t mode = kEveryone;
  for (const Path& table : innermost->tables_) mode &= mode_quoting(table, folder);
  return mode;
}

}  // namespace tightfit
