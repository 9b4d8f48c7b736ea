// LAMB scales the step of each tensor by its trust ratio. So it reads a tensor twice: for the norms of the whole, and
// then to update it.
#include "optim/optimizer.h"

namespace tightfit {
namespace {

op::Lamb step_of(const OptimizerOptions& options, const Parameter& parameter) {
  return {options.beta1, options.beta2, options.epsilon, parameter.decays ? options.weight_decay : 0, options.clip};
}

std::vector<ValueId> followed_by(std::vector<ValueId> values, std::initializer_list<ValueId> more) {
  values.insert(values.end(), more);
  return values;
}

Graph lamb_graph(const OptimizerOptions& options, const Type& rates, std::span<const Parameter> parameters,
                 int64_t shards) {
  Graph graph;
  StepInputs inputs(graph, lamb(), rates);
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

Graph lamb_piece_norms_graph(const OptimizerOptions& options, const Type& rates, const Parameter& piece) {
  Graph graph;
  const std::vector<ValueId> operands = StepInputs(graph, lamb(), rates).add(piece);
  const ValueId norms = graph.add_input(op::kLambNormsType);
  graph.outputs = graph.apply(op::LambNorms{step_of(options, piece)}, followed_by(operands, {norms}));
  return graph;
}

Graph lamb_piece_graph(const OptimizerOptions& options, const Type& rates, const Parameter& piece) {
  Graph graph;
  StepInputs inputs(graph, lamb(), rates);
  const ValueId key = graph.add_input(kKeyType);
  const std::vector<ValueId> operands = inputs.add(piece);
  const ValueId norms = graph.add_input(op::kLambNormsType);
  graph.outputs = graph.apply(step_of(options, piece), followed_by(operands, {key, norms}));
  return graph;
}

}  // namespace

const Optimizer& lamb() {
  static const Optimizer optimizer = {
      .key = "lamb",
      .name = "LAMB",
      .state = {StateKind::first_moment, StateKind::second_moment},
      .update = lamb_graph,
      .two_passes = Optimizer::TwoPasses{op::kLambNormsType, lamb_piece_norms_graph, lamb_piece_graph}};
  return optimizer;
}

}  // namespace tightfit
