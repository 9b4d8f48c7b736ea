#include "optim/adamw.h"

#include <cmath>
#include <utility>
#include "optim/moving_average.h"

namespace tightfit {
namespace {

Graph adamw_graph(const OptimizerOptions& options, const Type& rates, std::span<const Parameter> parameters,
                  int64_t /*shards*/) {
  Graph graph;
  StepInputs inputs(graph, adamw(), rates);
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

}  // namespace

const Optimizer& adamw() {
  static const Optimizer optimizer = {.key = "adamw",
                                      .name = "AdamW",
                                      .state = {StateKind::first_moment, StateKind::second_moment},
                                      .update = adamw_graph};
  return optimizer;
}

AdamWRates adamw_rates(const OptimizerOptions& options, int64_t step, double rate, double loss_scale) {
  const auto steps = static_cast<double>(step + 1);
  AdamWRates rates{};
  rates[op::kDecay] = static_cast<float>(1 - rate * options.weight_decay);
  rates[op::kStepSize] = static_cast<float>(rate / (1 - std::pow(options.beta1, steps)));
  rates[op::kSecondCorrection] = static_cast<float>(1 / std::sqrt(1 - std::pow(options.beta2, steps)));
  rates[op::kUnscale] = static_cast<float>(1 / loss_scale);
  rates[op::kLearningRate] = static_cast<float>(rate);
  rates[op::kFirstCorrection] = static_cast<float>(1 / (1 - std::pow(options.beta1, steps)));
  rates[op::kAverageShare] = static_cast<float>(average_share(options.average_decay, step));
  return rates;
}

}  // namespace tightfit
