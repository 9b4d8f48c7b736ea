#include "plan/sharding.h"

#include <algorithm>

namespace tightfit {
namespace {

bool is_state(const Operand& operand, StateKind kind) {
  const auto* state = std::get_if<StateId>(&operand);
  return state != nullptr && state->kind == kind;
}

const Type& input_type(const Graph& graph, size_t input) { return graph.values[graph.inputs[input]]; }

}  // namespace

Graph on_shards(const Graph& graph, std::span<const Operand> inputs, std::span<const Operand> outputs,
                const StateLayout& layout) {
  if (layout.sharding == Sharding::replicated) return graph;
  Graph outer;
  std::vector<ValueId> operands;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Type& whole = input_type(graph, i);
    const auto* state = std::get_if<StateId>(&inputs[i]);
    if (state == nullptr || !layout.shards(state->kind)) {
      operands.push_back(outer.add_input(whole));
      continue;
    }
    const ValueId shard = outer.add_input(shard_of(whole, layout.devices));
    operands.push_back(state->kind == StateKind::weight ? outer.apply(op::AllGather{layout.devices, whole}, {shard})[0]
                                                        : outer.apply(op::Zeros{whole}, {})[0]);
  }
  outer.outputs = outer.apply(graph, operands);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!is_state(outputs[i], StateKind::gradient)) continue;
    const ValueId total = outer.inputs.at(std::ranges::find(inputs, outputs[i]) - inputs.begin());
    outer.outputs[i] = outer.apply(op::ReduceScatter{layout.devices}, {outer.outputs[i], total})[0];
  }
  return outer;
}

Graph on_whole_weights(const Graph& graph, std::span<const Operand> inputs, std::span<const Operand> outputs,
                       std::span<const Parameter> parameters, int64_t devices) {
  const auto whole = [&](const Operand& weight) { return parameters[std::get<StateId>(weight).parameter].type; };
  Graph outer;
  std::vector<ValueId> operands;
  operands.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    operands.push_back(is_state(inputs[i], StateKind::weight)
                           ? outer.apply(op::OwnShard{devices}, {outer.add_input(whole(inputs[i]))})[0]
                           : outer.add_input(input_type(graph, i)));
  }
  outer.outputs = outer.apply(graph, operands);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!is_state(outputs[i], StateKind::weight)) continue;
    outer.outputs[i] = outer.apply(op::AllGather{devices, whole(outputs[i])}, {outer.outputs[i]})[0];
  }
  return outer;
}

Graph on_summed_gradients(const Graph& graph, std::span<const Operand> inputs, int64_t devices) {
  Graph outer;
  std::vector<ValueId> operands;
  std::vector<ValueId> sums;
  for (size_t i = 0; i < inputs.size(); ++i) {
    operands.push_back(outer.add_input(input_type(graph, i)));
    if (!is_state(inputs[i], StateKind::gradient)) continue;
    operands.back() = outer.apply(op::AllReduce{devices}, {operands.back()})[0];
    sums.push_back(operands.back());
  }
  outer.outputs = outer.apply(graph, operands);
  outer.outputs.insert(outer.outputs.end(), sums.begin(), sums.end());
  return outer;
}

}  // namespace tightfit
