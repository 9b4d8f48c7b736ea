// Graphs are written for whole tensors on one device. These put the collectives around them.
#pragma once

#include <span>

#include "runtime/program.h"
#include "runtime/state_layout.h"

namespace tightfit {

// A stage's pass, on state that lies as `layout` says: it gathers the sharded weights that it reads, and adds its
// gradients to sharded totals.
Graph on_shards(const Graph& graph, std::span<const Operand> inputs, std::span<const Operand> outputs,
                const StateLayout& layout);

// An update of shards, where the weights are whole: each device updates its shard of them, and all gather the result.
Graph on_whole_weights(const Graph& graph, std::span<const Operand> inputs, std::span<const Operand> outputs,
                       std::span<const Parameter> parameters, int64_t devices);

// A graph that reads gradients, where each device has added up its own: it first sums them over the devices, and gives
// the sums as further outputs.
Graph on_summed_gradients(const Graph& graph, std::span<const Operand> inputs, int64_t devices);

}  // namespace tightfit
