#include "optim/adamw.h"

#include <cmath>
#include <utility>

namespace tightfit {

AdamWRates adamw_rates(const AdamWOptions& options, int64_t step, double rate, double loss_scale) {
  const auto steps = static_cast<double>(step + 1);
  AdamWRates rates{};
  rates[op::kDecay] = static_cast<float>(1 - rate * options.weight_decay);
  rates[op::kStepSize] = static_cast<float>(rate / (1 - std::pow(options.beta1, steps)));
  rates[op::kSecondCorrection] = static_cast<float>(1 / std::sqrt(1 - std::pow(options.beta2, steps)));
  rates[op::kUnscale] = static_cast<float>(1 / loss_scale);
  rates[op::kLearningRate] = static_cast<float>(rate);
  rates[op::kFirstCorrection] = static_cast<float>(1 / (1 - std::pow(options.beta1, steps)));
  return rates;
}

Graph squared_norm_graph(std::span<const Parameter> parameters) {
  Graph graph;
  ValueId total = graph.add_input(Type::fixed(DType::f32, 1, 1));
  for (const Parameter& parameter : parameters) {
    total = graph.apply(op::SquaredNorm{}, {graph.add_input(parameter.state_type()), total})[0];
  }
  graph.outputs = {total};
  return graph;
}

StepInputs::StepInputs(Graph& graph, const Type& rates) : graph_(&graph) {
  const ValueId table = graph.add_input(rates);
  stage_rates_ = graph.apply(op::Gather{}, {table, graph.add_input(kRatesLineType)})[0];
  head_rates_ = graph.apply(op::Gather{}, {table, graph.add_input(kRatesLineType)})[0];
  squared_norm_ = graph.add_input(Type::fixed(DType::f32, 1, 1));
}

std::vector<ValueId> StepInputs::add(const Parameter& parameter) {
  const Type state = parameter.state_type();
  return {graph_->add_input(parameter.type),
          graph_->add_input(state),
          graph_->add_input(state),
          graph_->add_input(state),
          parameter.in_head() ? head_rates_ : stage_rates_,
          squared_norm_};
}

Graph adamw_graph(const AdamWOptions& options, const Type& rates, std::span<const Parameter> parameters) {
  Graph graph;
  StepInputs inputs(graph, rates);
  const ValueId key = graph.add_input(kKeyType);
  for (const Parameter& parameter : parameters) {
    const op::AdamW update{options.beta1, options.beta2, options.epsilon, parameter.decays, options.clip};
    std::vector<ValueId> operands = inputs.add(parameter);
    operands.push_back(key);
    const auto updated = graph.apply(update, std::move(operands));
    graph.outputs.insert(graph.outputs.end(), updated.begin(), updated.end());
  }
  return graph;
}

}  // namespace tightfit
