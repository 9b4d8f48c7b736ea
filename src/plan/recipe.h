#pragma once

#include <cstdint>
#include <vector>

#include "graph/recompute.h"
#include "graph/type.h"

namespace tightfit {

// The largest things that a run will be asked to hold.
struct Workload {
  int64_t step_rows = 1;
  int64_t step_tokens = 1;  // of the fullest optimizer step
  int64_t longest_row = 1;  // in training or prediction
};

// How a step is carried out. No choice here changes the result beyond rounding.
struct Recipe {
  // Past about this size a matmul gains no speed, and saved activations only grow.
  int64_t micro_batch_tokens = 2048;
  // For each stage in turn; the last entry serves the rest.
  std::vector<Recompute> recompute = {Recompute::cheap};
};

// The most real tokens and rows in one micro-batch.
Extents training_batch_limit(const Workload& workload, const Recipe& recipe);
Extents prediction_batch_limit(const Workload& workload, const Recipe& recipe);

}  // namespace tightfit
