#include "optim/adamw.h"

#include <cmath>

namespace tightfit {
namespace {

Type state_type(const Parameter& parameter) { return parameter.type.with(parameter.state, parameter.type.width); }

}  // namespace

std::array<float, 3> adamw_rates(const AdamWOptions& options, int64_t step, double rate) {
  const auto steps = static_cast<double>(step + 1);
  return {static_cast<float>(rate), static_cast<float>(rate / (1 - std::pow(options.beta1, steps))),
          static_cast<float>(1 / std::sqrt(1 - std::pow(options.beta2, steps)))};
}

float adamw_decay(const AdamWOptions& options, double rate) {
  return static_cast<float>(1 - static_cast<float>(rate) * options.weight_decay);
}

Graph squared_norm_graph(std::span<const Parameter> parameters) {
  Graph graph;
  ValueId total = graph.add_input(Type::fixed(DType::f32, 1, 1));
  for (const Parameter& parameter : parameters) {
    total = graph.apply(op::SquaredNorm{}, {graph.add_input(state_type(parameter)), total})[0];
  }
  graph.outputs = {total};
  return graph;
}

Graph adamw_graph(const AdamWOptions& options, std::span<const Parameter> parameters) {
  Graph graph;
  const ValueId rates = graph.add_input(Type::fixed(DType::f32, 1, 3));
  const ValueId squared_norm = graph.add_input(Type::fixed(DType::f32, 1, 1));
  for (const Parameter& parameter : parameters) {
    const op::AdamW update{options.beta1, options.beta2, options.epsilon, parameter.decays ? options.weight_decay : 0,
                           options.clip};
    const Type state = state_type(parameter);
    const auto updated = graph.apply(update, {graph.add_input(parameter.type), graph.add_input(state),
                                              graph.add_input(state), graph.add_input(state), rates, squared_norm});
    graph.outputs.insert(graph.outputs.end(), updated.begin(), updated.end());
  }
  return graph;
}

}  // namespace tightfit
