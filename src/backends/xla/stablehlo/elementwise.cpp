#include <cmath>
#include <numbers>

#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::sqrt2;

constexpr double kGeluCubic = 0.044715;
constexpr double kGeluScale = sqrt2 * inv_sqrtpi;

Tensor normal_share_below(const Tensor& x) { return 0.5 + 0.5 * erf(x * (1 / sqrt2)); }

Tensor gelu_tanh_term(const Tensor& x) { return tanh(kGeluScale * (x + kGeluCubic * x * x * x)); }

Tensor value_of(Activation kind, const Tensor& x) {
  if (kind == Activation::gelu) return x * normal_share_below(x);
  if (kind == Activation::gelu_tanh) return x * (0.5 + 0.5 * gelu_tanh_term(x));
  if (kind == Activation::silu) return x * logistic(x);
  return kind == Activation::relu ? max(x, 0) : tanh(x);
}

Tensor slope_of(Activation kind, const Tensor& x) {
  if (kind == Activation::gelu) return normal_share_below(x) + x * exp(-0.5 * x * x) * (inv_sqrtpi / sqrt2);
  if (kind == Activation::gelu_tanh) {
    const Tensor t = gelu_tanh_term(x);
    return 0.5 + 0.5 * t + x * (1 - t * t) * (kGeluScale / 2) * (1 + 3 * kGeluCubic * x * x);
  }
  if (kind == Activation::silu) {
    const Tensor gate = logistic(x);
    return gate + x * gate * (1 - gate);
  }
  if (kind == Activation::relu) return select(x > 0, 1, 0);
  const Tensor t = tanh(x);
  return 1 - t * t;
}

}  // namespace

Tensors lower(const op::Zeros& /*op*/, const Operands& x) { return {filled(*x.function, x.out[0], 0)}; }

Tensors lower(const op::Cast& /*op*/, const Operands& x) { return {x.in[0]}; }

Tensors lower(const op::Add& /*op*/, const Operands& x) { return {widened(x.in[0]) + widened(x.in[1])}; }

Tensors lower(const op::Scale& op, const Operands& x) { return {widened(x.in[0]) * op.factor}; }

Tensors lower(const op::ScaleLines& /*op*/, const Operands& x) { return {widened(x.in[0]) * x.in[1]}; }

Tensors lower(const op::Activate& op, const Operands& x) { return {value_of(op.kind, widened(x.in[0]))}; }

Tensors lower(const op::ActivateGrad& op, const Operands& x) {
  return {widened(x.in[0]) * slope_of(op.kind, widened(x.in[1]))};
}

Tensors lower(const op::Gate& op, const Operands& x) {
  return {value_of(op.kind, widened(x.in[0])) * widened(x.in[1])};
}

Tensors lower(const op::GateGrad& op, const Operands& x) {
  const Tensor dy = widened(x.in[0]);
  const Tensor gate = widened(x.in[1]);
  return {dy * widened(x.in[2]) * slope_of(op.kind, gate), dy * value_of(op.kind, gate)};
}

}  // namespace tightfit::stablehlo
