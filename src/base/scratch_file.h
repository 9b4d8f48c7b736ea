#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"

namespace tightfit {

// For data that waits on disk during one job. It lies in the temporary folder, or in the cache's if only that is on a
// disk. When a folder has no room, it moves to the next; when none has, it refuses.
class ScratchFile {
 public:
  // It has no name, so it goes when the process does, however that ends.
  ScratchFile();
  // Starts in `home`, under a name, so that it can be kept.
  explicit ScratchFile(const Path& home);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  uint64_t size() const { return size_; }
  void append(std::span<const std::byte> bytes);
  // Safe from several threads.
  void read_at(uint64_t offset, std::span<std::byte> out) const;

  const Path& folder() const { return folders_[place_]; }
  // Why it could not stay in its first folder, such as "No space left on device"; or "".
  std::string obstacle() const { return faults_.empty() ? "" : faults_.front(); }
  // Renames it, if it is still in `home`. After either of these it can be read as before.
  void keep_as(const Path& path);
  void remove_name();

 private:
  void start();
  // These two are false on a fault, which `errno` names.
  bool create();
  bool copy_from(int descriptor);
  void move_on();

  std::vector<Path> folders_;
  size_t place_ = 0;
  std::vector<std::string> faults_;  // of the folders that it has tried
  bool has_home_ = false;
  Path name_;
  int descriptor_ = -1;
  uint64_t size_ = 0;
  PacedWriter writer_;
};

// Those whose processes were killed while they had a name.
void remove_abandoned_scratch_files(const Path& home);

}  // namespace tightfit
