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

// What changes from step to step, in the order that `op::AdamW` reads it. `step` counts from 0.
std::array<float, 3> adamw_rates(const AdamWOptions& options, int64_t step, double rate);

// What one step multiplies a decaying weight by when its moments are zero.
float adamw_decay(const AdamWOptions& options, double rate);

// (total, each parameter's gradient) -> total + their squared norm
Graph squared_norm_graph(std::span<const Parameter> parameters);

// (rates, squared norm, each parameter's weight, gradient and two moments) -> the four of each, updated
Graph adamw_graph(const AdamWOptions& options, std::span<const Parameter> parameters);

}  // namespace tightfit
