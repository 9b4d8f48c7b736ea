#pragma once

#include <cstddef>

namespace tightfit {

// The cores that this process may use: its affinity mask, capped by a container's CPU quota.
int available_threads();

size_t resident_bytes();
// The most that has been resident, as `time -v` counts it.
size_t peak_resident_bytes();

// Hands freed heap pages back to the system, after a phase that made many small allocations.
void release_free_memory();

}  // namespace tightfit
