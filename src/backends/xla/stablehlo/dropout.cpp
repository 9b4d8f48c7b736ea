// The generators of base/random.h, bit for bit.
#include <array>

#include "backends/xla/stablehlo/ops.h"
#include "base/random.h"

namespace tightfit::stablehlo {

Tensor kept(const Tensor& counter, const Tensor& key_high, float rate) {
  Tensor x = (counter ^ (counter >> 16)) * kMixFirst;
  x = (x ^ (x >> 15) ^ key_high) * kMixSecond;
  return (x ^ (x >> 16)) >= drop_threshold(rate);
}

Tensors lower(const op::DropoutKeys& op, const Operands& x) {
  const Tensor low = column(x.in[0], 0);
  const Tensor high = column(x.in[0], 1);
  const std::array schedule = {low, high, low ^ high ^ kThreefryParity};
  Tensor a = x.in[1] + low;
  Tensor b = op.site + high;
  for (uint32_t group = 0; group < kThreefryGroups; ++group) {
    for (uint32_t round = 0; round < 4; ++round) {
      const int rotation = kThreefryRotations.at(group % 2 * 4 + round);
      a = a + b;
      b = ((b << rotation) | (b >> (32 - rotation))) ^ a;
    }
    a = a + schedule.at((group + 1) % 3);
    b = b + schedule.at((group + 2) % 3) + (group + 1);
  }
  return {concatenate(a, b, 1)};
}

Tensors lower(const op::Dropout& op, const Operands& x) {
  const Tensor elements = iota(*x.function, {Element::u32, {1, x.in[0].dims[1]}}, 1);
  const Tensor keep = kept(column(x.in[1], 0) + elements * kMixStride, column(x.in[1], 1), op.rate);
  return {select(keep, widened(x.in[0]) * (1 / (1 - double{op.rate})), 0)};
}

}  // namespace tightfit::stablehlo
