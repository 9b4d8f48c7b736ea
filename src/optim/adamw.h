#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "graph/model.h"

namespace tightfit {

struct AdamWOptions {
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0.01;
  double clip = 1;  // of the global norm; 0 is off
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

// (rates, the stage's line, the head's line, squared norm, key, each parameter's weight, gradient and two moments) ->
// the four of each, updated. The lines are inputs, so that like stages share a graph whatever their rates.
Graph adamw_graph(const AdamWOptions& options, const Type& rates, std::span<const Parameter> parameters);

}  // namespace tightfit
