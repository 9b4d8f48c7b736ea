// The shapes that micro-batches take.
#pragma once

#include <cstdint>
#include <vector>

#include "plan/recipe.h"
#include "runtime/program.h"

namespace tightfit {

// How rows are cut into micro-batches: back to back in any amount, or, for a back end that compiles, in lines.
struct Batching {
  Extents limit;  // of real tokens and rows, on each device
  int64_t longest_row = 0;
  DType compute = DType::f32;
  std::vector<Extents> shapes;  // with lines only, in the order of `comes_before`

  Capacity capacity(const Backend& backend) const;
};

// The workload's sample of steps, or else one step of rows of its mean length.
std::vector<std::vector<int32_t>> sample_of(const Workload& workload);

// With lines, each has a few shapes: for training those that suit the steps, and for prediction short and long ones.
Batching training_batching(const Workload& workload, int64_t micro_batch_tokens, DType compute, const Traits& traits);
Batching prediction_batching(const Workload& workload, int64_t micro_batch_tokens, DType compute, const Traits& traits);

// No micro-batch that holds the longest row is smaller.
int64_t least_micro_batch_tokens(const Workload& workload, const Traits& traits);

}  // namespace tightfit
