#include "base/disks.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <limits>
#include <set>
#include <utility>
#include <vector>

namespace tightfit {

namespace fs = std::filesystem;

Disk::Disk(const Path& path) {
  std::error_code ignored;
  nearest = absolute(path, ignored);
  while (!is_present(nearest) && nearest.has_relative_path()) nearest = nearest.parent_path();
  if (struct stat status{}; stat(nearest.c_str(), &status) == 0) id = status.st_dev;
  struct statfs disk{};
  // Some network disks give no sizes at all.
  const bool known = statfs(nearest.c_str(), &disk) == 0 && disk.f_blocks > 0;
  free_bytes = known ? disk.f_bavail * static_cast<uint64_t>(disk.f_bsize) : std::numeric_limits<int64_t>::max() / 2;
  is_memory = disk.f_type == TMPFS_MAGIC || disk.f_type == RAMFS_MAGIC;
}

uint64_t bytes_under(const Path& path) {
  std::error_code error;
  if (is_regular_file(path, error)) return file_size(path, error);
  uint64_t bytes = 0;
  for (const auto& entry : fs::directory_iterator(path, error)) {
    if (!entry.is_symlink(error)) bytes += bytes_under(entry.path());
  }
  return bytes;
}

void copy_whole(const Path& from, const Path& to) {
  InputFile source(from);
  AtomicFile copy(to);
  std::vector<char> block(size_t{1} << 20U);
  while (const size_t count = source.read_next(block)) copy.write(std::string_view(block.data(), count));
  copy.commit();
}

void remove_partial_files(const Path& folder, const std::function<bool(const std::string&)>& is_ours) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    // NAME.PID.partial
    const Path name = entry.path().filename();
    if (fnmatch("*.+([0-9]).partial", name.c_str(), FNM_EXTMATCH) == 0 && is_ours(name.stem().stem()))
      fs::remove(entry, ignored);
  }
}

void remove_if_empty(const Path& folder) { rmdir(folder.c_str()); }

void sync_folders_of(std::span<const Path> files) {
  std::set<Path> folders;
  for (const Path& file : files) folders.insert(file.parent_path());
  for (const Path& folder : folders) sync_folder(folder);
}

FolderLock::~FolderLock() {
  if (is_held()) close(descriptor_);
}

bool FolderLock::take(const Path& folder) {
  if (is_held()) return true;
  descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (!is_held() || flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
  close(std::exchange(descriptor_, -1));
  return false;
}

}  // namespace tightfit
