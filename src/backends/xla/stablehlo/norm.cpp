#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {
namespace {

struct Normalised {
  Tensor values;
  Tensor inverse_deviation;
};

Normalised normalise(const Tensor& x, float epsilon) {
  const Tensor centred = x - mean(x, 1);
  const Tensor inverse_deviation = unary("rsqrt", mean(centred * centred, 1) + epsilon);
  return {centred * inverse_deviation, inverse_deviation};
}

}  // namespace

Tensors lower(const op::LayerNorm& op, const Operands& x) {
  return {normalise(widened(x.in[0]), op.epsilon).values * x.in[1] + x.in[2]};
}

Tensors lower(const op::LayerNormGrad& op, const Operands& x) {
  const Tensor dy = widened(x.in[0]);
  const auto [normal, inverse_deviation] = normalise(widened(x.in[1]), op.epsilon);
  const Tensor scaled = dy * x.in[2];
  const Tensor dx = (scaled - mean(scaled, 1) - normal * mean(scaled * normal, 1)) * inverse_deviation;
  return {dx, x.in[3] + sum(dy * normal, 0), x.in[4] + sum(dy, 0)};
}

}  // namespace tightfit::stablehlo
