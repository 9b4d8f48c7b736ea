// The bounds on the host's memory that training and prediction share. They are worked out from sizes, never from
// readings of the process, so that the same job always gets the same plan.
#pragma once

#include "base/sizes.h"
#include "data/labels/task.h"
#include "data/rows/row_source.h"
#include "plan/plan.h"

namespace tightfit {

// The engine's code and graphs, what the heap keeps of earlier phases, and the buffers for reading and saving weights.
inline constexpr size_t kProgramBytes = 48 * kMebibyte;
// A growing vector is copied, and the heap may keep the old ones.
inline constexpr size_t kGrowthFactor = 3;
// One target or one value of --by with its metrics: in the result, as JSON and as text.
inline constexpr size_t kBytesPerValue = 4096;

MemoryItems python_step();
size_t tokenizer_bytes(const Path& folder);
// `ahead` is what waits while a chunk is read.
size_t reading_bytes(LongestRow longest, int threads, size_t ahead = 0);
size_t scoring_bytes(size_t rows, size_t outputs);
// The metrics of each target, of one table.
size_t bytes_of_metrics_by_target(const LabelScheme& labels);

}  // namespace tightfit
