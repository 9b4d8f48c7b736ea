#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace tightfit {

// Writes to a file no faster than its disk takes the data. Pages that wait to be written count against a container's
// memory and cannot be reclaimed, so at most `kMostWaitingBytes` are left waiting.
class PacedWriter {
 public:
  static constexpr size_t kMostWaitingBytes = size_t{16} << 20U;

  // False on a fault, which `errno` names.
  bool write_at(int descriptor, uint64_t offset, std::span<const std::byte> bytes);

 private:
  size_t unsent_bytes_ = 0;
};

}  // namespace tightfit
