#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "graph/model.h"

namespace tightfit {

struct AdamWOptions {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0.01;
  double clip = 1;    // of the global norm; 0 is off
  bool lamb = false;  // scale each tensor's step by its trust ratio
};

using AdamWRates = std::array<float, op::kRateCount>;
// A line of rates for each stage, and a last one for the head, which may share its stage with some of the body.
inline Type rates_type(const Model& model) {
  return Type::fixed(DType::f32, std::ssize(model.stages) + 1, op::kRateCount);
}
inline const Type kRatesLineType = Type::fixed(DType::i32, 1, 1);

// `step` counts from 0. The gradients are those of the loss times `loss_scale`.
AdamWRates adamw_rates(const AdamWOptions& options, int64_t step, double rate, double loss_scale = 1);

// (total, each parameter's gradient) -> total + their squared norm
Graph squared_norm_graph(std::span<const Parameter> parameters);

// The first inputs of a graph that updates: the rates, the stage's line, the head's line and the squared norm. The
// lines are inputs, so that like stages share a graph whatever their rates.
class StepInputs {
 public:
  StepInputs(Graph& graph, const Type& rates);
  // Adds the parameter's weight, gradient and two moments as inputs, and gives them with its rates and the norm.
  std::vector<ValueId> add(const Parameter& parameter);

 private:
  Graph* graph_;
  ValueId stage_rates_;
  ValueId head_rates_;
  ValueId squared_norm_;
};

// (step inputs, key, each parameter's weight, gradient and two moments) -> the four of each, updated
Graph adamw_graph(const AdamWOptions& options, const Type& rates, std::span<const Parameter> parameters);

}  // namespace tightfit
