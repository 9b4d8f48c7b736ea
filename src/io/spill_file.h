#pragma once

#include <cstdint>
#include <span>

#include "base/files.h"
#include "base/paced_writer.h"

namespace tightfit {

// Room on a disk for state that does not fit in memory. The file has no name, so it goes when the process does,
// however that ends.
class SpillFile {
 public:
  // Refuses a folder that cannot be made, that is really memory, or whose disk lacks the room.
  static void check(const Path& folder, uint64_t bytes);

  // Checks the folder, and reserves the bytes.
  SpillFile(Path folder, uint64_t bytes);
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  void read(uint64_t offset, std::span<std::byte> out) const;
  void write(uint64_t offset, std::span<const std::byte> bytes);

 private:
  [[noreturn]] void report_fault(int error) const;

  Path folder_;
  int descriptor_ = -1;
  PacedWriter writer_;
};

}  // namespace tightfit
