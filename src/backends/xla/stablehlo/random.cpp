#include "backends/xla/stablehlo/random.h"

#include <array>

#include "backends/xla/stablehlo/ops.h"
#include "base/random.h"

namespace tightfit::stablehlo {

Tensor mixed(const Tensor& counter, const Tensor& key_high) {
  Tensor x = (counter ^ (counter >> 16)) * kMixFirst;
  x = (x ^ (x >> 15) ^ key_high) * kMixSecond;
  return x ^ (x >> 16);
}

Tensor kept(const Tensor& counter, const Tensor& key_high, float rate) {
  return mixed(counter, key_high) >= drop_threshold(rate);
}

Tensor rounded(const Tensor& x, const Tensor& key) {
  const Tensor lines = iota(*x.function, {Element::u32, {x.dims[0], 1}}, 0) * static_cast<double>(x.dims[1]);
  const Tensor columns = iota(*x.function, {Element::u32, {1, x.dims[1]}}, 1);
  const Tensor noise = mixed(column(key, 0) + lines * kMixStride + columns * kMixStride, column(key, 1)) >> 16;
  // Noise could carry a NaN's bits over into a zero.
  return select(compare("EQ", x, x), bitcast((bitcast(x, Element::u32) + noise) & 0xffff0000U, Element::f32), x);
}

Tensors lower(const op::RoundStochastically& /*op*/, const Operands& x) { return {rounded(x.in[0], x.in[1])}; }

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
  return {paired(a, b, 1)};
}

Tensors lower(const op::Dropout& op, const Operands& x) {
  const Tensor elements = iota(*x.function, {Element::u32, {1, x.in[0].dims[1]}}, 1);
  const Tensor keep = kept(column(x.in[1], 0) + elements * kMixStride, column(x.in[1], 1), op.rate);
  return {select(keep, widened(x.in[0]) * (1 / (1 - double{op.rate})), 0)};
}

}  // namespace tightfit::stablehlo
