// This file gives the numbers that change from one step of AdamW to the next. LAMB reads the same ones.
#pragma once

#include <array>
#include <cstdint>

#include "optim/optimizer.h"

namespace tightfit {

using AdamWRates = std::array<float, op::kRateCount>;

// `step` counts from 0. The gradients are those of the loss times `loss_scale`.
AdamWRates adamw_rates(const OptimizerOptions& options, int64_t step, double rate, double loss_scale = 1);

}  // namespace tightfit
