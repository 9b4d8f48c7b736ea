#include "optim/adamw.h"

#include <cmath>

namespace tightfit {

AdamWRates adamw_rates(const AdamWOptions& options, int64_t step, double rate, double loss_scale) {
  const auto steps = static_cast<double>(step + 1);
  AdamWRates rates{};
  rates[op::kDecay] = static_cast<float>(1 - rate * options.weight_decay);
  rates[op::kStepSize] = static_cast<float>(rate / (1 - std::pow(options.beta1, steps)));
  rates[op::kSecondCorrection] = static_cast<float>(1 / std::sqrt(1 - std::pow(options.beta2, steps)));
  rates[op::kUnscale] = static_cast<float>(1 / loss_scale);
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

Graph adamw_graph(const AdamWOptions& options, const Type& rates, std::span<const Parameter> parameters) {
  Graph graph;
  const ValueId table = graph.add_input(rates);
  const ValueId of_stage = graph.apply(op::Gather{}, {table, graph.add_input(kRatesLineType)})[0];
  const ValueId of_head = graph.apply(op::Gather{}, {table, graph.add_input(kRatesLineType)})[0];
  const ValueId squared_norm = graph.add_input(Type::fixed(DType::f32, 1, 1));
  const ValueId key = graph.add_input(kKeyType);
  for (const Parameter& parameter : parameters) {
    const op::AdamW update{options.beta1, options.beta2, options.epsilon, parameter.decays, options.clip};
    const Type state = parameter.state_type();
    const auto updated =
        graph.apply(update, {graph.add_input(parameter.type), graph.add_input(state), graph.add_input(state),
                             graph.add_input(state), parameter.in_head() ? of_head : of_stage, squared_norm, key});
    graph.outputs.insert(graph.outputs.end(), updated.begin(), updated.end());
  }
  return graph;
}

}  // namespace tightfit
