// Compiled programs on disk, a file each. It never fails: what cannot be read or written is just not cached.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "backends/xla/pjrt/devices.h"

namespace tightfit::pjrt {

struct CacheEntry {
  Figures figures;
  std::string executable;  // serialized; empty if the devices are not attached or the program does not fit
};

// Safe from several threads and processes.
class ProgramCache {
 public:
  static constexpr uint64_t kCapacityBytes = uint64_t{2} << 30U;

  // `context` is everything besides a program's text that its executable depends on.
  ProgramCache(const Path& folder, std::string context, uint64_t capacity_bytes = kCapacityBytes);

  bool usable() const { return !folder_.empty(); }
  std::optional<CacheEntry> find(std::string_view text) const;
  void store(std::string_view text, const CacheEntry& entry) const;

 private:
  Path path_of(std::string_view text) const;
  void prune() const;

  Path folder_;
  std::string context_;
  uint64_t capacity_bytes_;
};

}  // namespace tightfit::pjrt
