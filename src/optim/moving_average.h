// Keeps the moving average of the weights that --ema asks for. It follows any optimizer's step.
#pragma once

#include <cstdint>
#include <span>

#include "graph/model.h"

namespace tightfit {

// Returns the share of the weights after `step`, which counts from 0, in the new average. The decay rises to `decay` as
// in TensorFlow and torch-ema, since a short run would otherwise end with most of its untrained weights.
double average_share(double decay, int64_t step);

// (rates, the number of a matrix row in them, the gradients' squared norm, key, each average and its weight) ->
// averages
Graph moving_average_graph(const Type& rates, std::span<const Type> weights);

}  // namespace tightfit
