#include "base/cache_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "base/variables.h"

namespace tightfit {

namespace fs = std::filesystem;

Path cache_folder() {
  if (const Path named = variable_text("TIGHTFIT_CACHE"); !named.empty()) return named == "off" ? Path() : named;
  if (const Path caches = variable_text("XDG_CACHE_HOME"); !caches.empty()) return caches / "tightfit";
  const Path home = variable_text("HOME");
  return home.empty() ? Path() : home / ".cache/tightfit";
}

bool create_private_folder(const Path& folder) {
  std::error_code fault;
  if (std::error_code ignored; fs::create_directories(folder, fault))
    fs::permissions(folder, fs::perms::owner_all, ignored);
  errno = fault.value();
  return !fault;
}

void mark_as_used(const Path& entry) { utimensat(AT_FDCWD, entry.c_str(), nullptr, 0); }

void prune_cache(const Path& folder, uint64_t capacity_bytes, const std::function<bool(const Path&)>& is_entry) {
  struct File {
    fs::file_time_type used;
    uint64_t bytes;
    Path path;
  };
  std::vector<File> files;
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::directory_iterator(); at.increment(error)) {
    // Another process may be pruning too.
    std::error_code gone;
    const uint64_t bytes = at->file_size(gone);
    if (!gone && is_entry(at->path())) files.push_back({at->last_write_time(gone), bytes, at->path()});
  }
  std::ranges::sort(files, std::greater(), &File::used);
  uint64_t total = 0;
  for (const File& file : files) {
    total += file.bytes;
    if (total > capacity_bytes) fs::remove(file.path, error);
  }
}

}  // namespace tightfit
