// What the machine, and each cgroup (v1 or v2) that the process is in, allow it. `root` holds proc/ and sys/.
#pragma once

#include <cstddef>
#include <optional>

#include "base/files.h"

namespace tightfit {

struct MemoryLimits {
  size_t total_bytes = 0;
  size_t available_bytes = 0;  // not in use now, or only as cached files
};

MemoryLimits read_memory_limits(const Path& root = "/");

// The tightest CPU quota, in cores and rounded up. Nothing when there is none.
std::optional<int> cores_in_quota(const Path& root = "/");

}  // namespace tightfit
