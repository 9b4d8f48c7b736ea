// The bounds on the host's memory that training and prediction share. They are worked out from sizes, never from
// readings of the process, so that the same job always gets the same plan.
#pragma once

#include "base/sizes.h"
#include "plan/plan.h"

namespace tightfit {

// The engine's code and graphs, what the heap keeps of earlier phases, and the buffers for reading and saving weights.
inline constexpr size_t kProgramBytes = 48 * kMebibyte;
MemoryItems python_step();
}  // namespace tightfit
