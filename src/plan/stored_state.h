// Graphs are written for whole f32 tensors on one device. These fit them to state as it is stored: in shards, or bf16.
#pragma once

#include <span>
#include <vector>

#include "runtime/program.h"
#include "runtime/state_layout.h"

namespace tightfit {

// A graph and its operands, before it is added to a Program.
struct Draft {
  Graph graph;
  std::vector<Operand> inputs;
  std::vector<Operand> outputs;
};

class StoredState {
 public:
  StoredState(std::span<const Parameter> parameters, StateLayout layout, ProgramBuilder& builder)
      : parameters_(parameters), layout_(layout), builder_(&builder) {}

  // A stage's pass: it gathers and widens the weights that it reads, and adds its gradients to the stored totals.
  Draft for_pass(const Draft& inner) const;
  // An update of shards, where the weights are whole: each device updates its shard of them, and all gather the result.
  Draft for_whole_weights(const Draft& inner) const;
  // A graph that reads gradients, where each device has added up its own: it first sums them over the devices.
  Draft for_summed_gradients(const Draft& inner) const;

 private:
  std::span<const Parameter> parameters_;
  StateLayout layout_;
  ProgramBuilder* builder_;
};

}  // namespace tightfit
