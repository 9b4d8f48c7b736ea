#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/files.h"

namespace tightfit {

// For data that waits on disk during one job. It has no name, so it goes when the process does, however that ends.
class ScratchFile {
 public:
  ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  uint64_t size() const { return size_; }
  void append(std::span<const std::byte> bytes);
  void read_at(uint64_t offset, std::span<std::byte> out) const;

 private:
  Path folder_;
  int descriptor_ = -1;
  uint64_t size_ = 0;
};

}  // namespace tightfit
