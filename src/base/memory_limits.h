#pragma once

#include <cstddef>

#include "base/files.h"

namespace tightfit {

// By the machine, and by each cgroup (v1 or v2) that the process is in.
struct MemoryLimits {
  size_t total_bytes = 0;
  size_t available_bytes = 0;  // not in use now, or only as cached files
};

// `root` holds proc/ and sys/.
MemoryLimits read_memory_limits(const Path& root = "/");

}  // namespace tightfit
