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

// A computation, and the packing of the weights that it reads. `pack` has no nodes when they are read as stored.
struct Pass {
  Fragment pack;
  Fragment compute;
};

struct TrainingPasses {
  Pass forward;  // its outputs are the stage's, then what is kept for the backward pass
  Pass backward;
};

Pass inference_pass(const Graph& stage);
TrainingPasses training_passes(const Graph& stage, const Derivative& derivative, Recompute recompute);

}  // namespace tightfit
