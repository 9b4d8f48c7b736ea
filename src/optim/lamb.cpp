#include "optim/lamb.h"

namespace tightfit {
namespace {

op::Lamb step_of(const AdamWOptions& options, const Parameter& parameter) {
  return {options.beta1, options.beta2, options.epsilon, parameter.decays ? options.weight_decay : 0, options.clip};
}

std::vector<ValueId> followed_by(std::vector<ValueId> values, std::initializer_list<ValueId> more) {
  values.insert(values.end(), more);
  return values;
}

}  // namespace

Graph lamb_graph(const AdamWOptions& options, const Type& rates, std::span<const Parameter> parameters,
                 int64_t shards) {
  Graph graph;
  StepInputs inputs(graph, rates);
  const ValueId key = graph.add_input(kKeyType);
  for (const Parameter& parameter : parameters) {
    const op::Lamb step = step_of(options, parameter);
    const std::vector<ValueId> operands = inputs.add(parameter);
    const ValueId zeros = graph.apply(op::Zeros{op::kLambNormsType}, {})[0];
    ValueId norms = graph.apply(op::LambNorms{step}, followed_by(operands, {zeros}))[0];
    if (shards > 1) norms = graph.apply(op::AllReduce{shards}, {norms})[0];
    const auto updated = graph.apply(step, followed_by(operands, {key, norms}));
    graph.outputs.insert(graph.outputs.end(), updated.begin(), updated.end());
  }
  return graph;
}

Graph lamb_piece_norms_graph(const AdamWOptions& options, const Type& rates, const Parameter& piece) {
  Graph graph;
  const std::vector<ValueId> operands = StepInputs(graph, rates).add(piece);
  const ValueId norms = graph.add_input(op::kLambNormsType);
  graph.outputs = graph.apply(op::LambNorms{step_of(options, piece)}, followed_by(operands, {norms}));
  return graph;
}

Graph lamb_piece_graph(const AdamWOptions& options, const Type& rates, const Parameter& piece) {
  Graph graph;
  StepInputs inputs(graph, rates);
  const ValueId key = graph.add_input(kKeyType);
  const std::vector<ValueId> operands = inputs.add(piece);
  const ValueId norms = graph.add_input(op::kLambNormsType);
  graph.outputs = graph.apply(step_of(options, piece), followed_by(operands, {key, norms}));
  return graph;
}

}  // namespace tightfit
