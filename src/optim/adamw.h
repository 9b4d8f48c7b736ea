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
inline const Type kRatesType = Type::fixed(DType::f32, 1, op::kRateCount);

// `step` counts from 0. The gradients are those of the loss times `loss_scale`.
AdamWRates adamw_rates(const AdamWOptions& options, int64_t step, double rate, double loss_scale = 1);

// (total, each parameter's gradient) -> total + their squared norm
Graph squared_norm_graph(std::span<const Parameter> parameters);

// (rates, squared norm, key, each parameter's weight, gradient and two moments) -> the four of each, updated
Graph adamw_graph(const AdamWOptions& options, std::span<const Parameter> parameters);

}  // namespace tightfit
