// The generators of base/random.h, bit for bit.
#pragma once

#include "backends/xla/stablehlo/tensor_ops.h"

namespace tightfit::stablehlo {

// `counter` is the key's low word plus the element's number times `kMixStride`, as in `mix`.
Tensor mixed(const Tensor& counter, const Tensor& key_high);
// Whether dropout keeps an element.
Tensor kept(const Tensor& counter, const Tensor& key_high, float rate);
// An f32 matrix, rounded stochastically to values that bf16 can hold.
Tensor rounded(const Tensor& x, const Tensor& key);

}  // namespace tightfit::stablehlo
