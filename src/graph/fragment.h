// Cuts a stage's graph into the pieces that a schedule calls: packing, the forward pass and the backward pass.
#pragma once

#include <vector>

#include "graph/autodiff.h"
#include "graph/graph.h"
#include "graph/recompute.h"

namespace tightfit {

// Part of a larger graph. `inputs` and `outputs` give the larger graph's id for each of its own.
struct Fragment {
  Graph graph;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
};

// When a weight is cast and arranged for its matmul.
enum class Packing : uint8_t {
  each_batch,  // by a call of its own, into memory that the next stage reuses
  once,        // likewise, but in `setup`, and kept until the weight changes
  fused        // by the graph that reads it
};

// A computation, and the packing of the weights that it reads. `pack` has no nodes when none is packed apart.
struct Pass {
  Fragment pack;
  Fragment compute;
};

struct TrainingPasses {
  Pass forward;  // its outputs are the stage's, then what is kept for the backward pass
  Pass backward;
};

Pass inference_pass(const Graph& stage, Packing packing);
TrainingPasses training_passes(const Graph& stage, const Derivative& derivative, Recompute recompute, Packing packing);

}  // namespace tightfit
