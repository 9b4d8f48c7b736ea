// Holds the bounds on host memory that training and prediction share. They are worked out from sizes, never from
// readings of the process, so that the same job always gets the same plan.
#pragma once

#include "base/sizes.h"
#include "plan/plan.h"

namespace tightfit {

// This covers the code and graphs, what the heap keeps of earlier phases, and the buffers that read and save weights.
inline constexpr size_t kProgramBytes = 48 * kMebibyte;

// Returns the memory that the Python command takes before the engine starts.
MemoryItems python_step();

}  // namespace tightfit
