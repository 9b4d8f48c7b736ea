#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "graph/fragment.h"
#include "graph/recompute.h"
#include "runtime/state_layout.h"

namespace tightfit {

// What a run will be asked to hold.
struct Workload {
  int64_t step_rows = 1;
  int64_t step_tokens = 1;  // of the fullest optimizer step
  int64_t longest_row = 1;  // in training or prediction
  // The rows' lengths in some of the steps, to which the shapes of batches are fitted. It may be empty.
  std::vector<std::vector<int32_t>> sample_steps;
  int64_t prediction_tokens = 0;  // of the largest table to be predicted; 0 when that is not known
};

// How a step is carried out. No choice here changes the result beyond rounding.
struct Recipe {
  int64_t micro_batch_tokens = 0;  // on each device; a planner takes 0 for what the back end calls ample
  // For each stage in turn; the last entry serves the rest.
  std::vector<Recompute> recompute = {Recompute::cheap};
  // It is for training through a compiler, which fuses the packing of each weight.
  bool is_compiled = false;
  // As in `Traits`. It follows from the processor, so a run's record leaves it out.
  bool packs_in_products = false;
  // The first so many stages are packed in `setup`, and stay so. In a plan for prediction alone, the other
  // stages' weights are read from their files for each micro-batch.
  size_t resident_stages = 0;
  // In training, the frozen weights of the first so many blocks are read from their files for each pass.
  size_t streamed_blocks = 0;
  bool spills = false;      // all state is in a file, but for that of the running call and the next
  bool reads_ahead = true;  // else the next call's weights come only when the running call's have gone
  StateLayout layout;
  int64_t prediction_tokens = 0;  // like `micro_batch_tokens`; a planner lowers it until prediction fits too
  // Replicated gradients are summed over the devices stage by stage, in a step's last backward pass, and not after it.
  bool sums_early = false;

  Recompute recompute_of(size_t stage) const { return recompute.at(std::min(stage, recompute.size() - 1)); }
  Packing packing_of(size_t stage) const {
    if (stage < resident_stages) return Packing::once;
    return is_compiled || (packs_in_products && !spills) ? Packing::fused : Packing::each_batch;
  }
};

}  // namespace tightfit
