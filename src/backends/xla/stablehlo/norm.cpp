#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {
namespace {

struct Normalised {
  Tensor values;
  Tensor inverse_deviation;
};

// In f32, with a line for each run of as many columns as the scale has.
Tensor runs_of(const Tensor& x, const Tensor& scale) {
  return reshape(widened(x), {x.dims[0] * x.dims[1] / scale.dims[1], scale.dims[1]});
}

Normalised normalise_uncentred(const Tensor& x, float epsilon) {
  const Tensor inverse_deviation = unary("rsqrt", mean(x * x, 1) + epsilon);
  return {x * inverse_deviation, inverse_deviation};
}

Normalised normalise(const Tensor& x, float epsilon) { return normalise_uncentred(x - mean(x, 1), epsilon); }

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

Tensors lower(const op::RmsNorm& op, const Operands& x) {
  return {reshape(normalise_uncentred(runs_of(x.in[0], x.in[1]), op.epsilon).values * x.in[1], x.in[0].dims)};
}

Tensors lower(const op::RmsNormGrad& op, const Operands& x) {
  const Tensor dy = runs_of(x.in[0], x.in[2]);
  const auto [normal, inverse_deviation] = normalise_uncentred(runs_of(x.in[1], x.in[2]), op.epsilon);
  const Tensor scaled = dy * x.in[2];
  const Tensor dx = (scaled - normal * mean(scaled * normal, 1)) * inverse_deviation;
  return {reshape(dx, x.in[0].dims), x.in[3] + sum(dy * normal, 0)};
}

}  // namespace tightfit::stablehlo
