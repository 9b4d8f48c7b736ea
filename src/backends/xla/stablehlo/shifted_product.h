// Takes `query . key - shift` in a single product, by giving both sides a few more features.
// A 16-bit score of 30 is wrong by 0.01 or more, and so is its probability by that share. Less the row's peak, the
// scores that matter are near 0, where 16 bits are as exact as the probabilities themselves will be.
#pragma once

#include "backends/xla/stablehlo/function.h"

namespace tightfit::stablehlo {

// Features lie along the last of four axes. `shifts` is f32, with one for each query.
Tensor queries_with_shifts(const Tensor& queries, const Tensor& shifts);
Tensor keys_for_shifts(const Tensor& keys);

}  // namespace tightfit::stablehlo
