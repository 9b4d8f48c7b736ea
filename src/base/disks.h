#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "base/files.h"

namespace tightfit {

// The disk that a path is on, or will be on once it is made.
struct Disk {
  explicit Disk(const Path& path);

  Path nearest;  // the path, or the last of its folders that exists
  uint64_t id = 0;
  uint64_t free_bytes = 0;
  bool is_memory = false;  // tmpfs
};

// Of a file, or of all that is in a folder; 0 if there is none.
uint64_t bytes_under(const Path& path);

// The copy appears whole or not at all, and can be written whatever the original's permissions.
void copy_whole(const Path& from, const Path& to);

// Removes what writers that were killed left in the folder.
void remove_partial_files(const Path& folder, const std::function<bool(const std::string& name)>& is_ours);

// Never follows or removes a link.
void remove_if_empty(const Path& folder);
// Syncs each of the folders that hold the files once.
void sync_folders_of(std::span<const Path> files);

// Holds a folder against other processes, until it is destroyed or its process ends.
class FolderLock {
 public:
  FolderLock() = default;
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

  // False if another holds it. A folder that is not there, or a disk that has no locks, is no obstacle.
  bool take(const Path& folder);
  bool is_held() const { return descriptor_ >= 0; }

 private:
  int descriptor_ = -1;
};

}  // namespace tightfit
