#include "backends/xla/stablehlo/ops.h"
#include "backends/xla/stablehlo/random.h"

namespace tightfit::stablehlo {

Tensors lower(const op::SquaredNorm& /*op*/, const Operands& x) {
  const Tensor values = widened(x.in[0]);
  return {x.in[1] + sum(sum(values * values, 1), 0)};
}

Tensors lower(const op::AdamW& op, const Operands& x) {
  const Tensor weight = widened(x.in[0]);
  const Tensor old_first = widened(x.in[2]);
  const Tensor old_second = widened(x.in[3]);
  const auto rate = [&](op::Rate which) { return column(x.in[4], which); };
  const Tensor unscale = rate(op::kUnscale);
  const Tensor norm = sqrt(x.in[5]) * unscale;
  const Tensor gradient =
      widened(x.in[1]) * (op.clip > 0 ? unscale * min(1, op.clip / (norm + op::kClipEpsilon)) : unscale);

  // In this form a moment's rounded share, not one less that, sets how fast it decays.
  const Tensor first = old_first + (1 - op.beta1) * (gradient - old_first);
  const Tensor second = old_second + (1 - op.beta2) * (gradient * gradient - old_second);
  const Tensor direction = first / (sqrt(second) * rate(op::kSecondCorrection) + op.epsilon);
  const Tensor stepped = (op.decays ? weight * rate(op::kDecay) : weight) - rate(op::kStepSize) * direction;

  const auto stored = [&](const Tensor& fresh, const Tensor& old) {
    return select(is_finite(norm), x.out[0].element == Element::f32 ? fresh : rounded(fresh, x.in[6]), old);
  };
  return {stored(stepped, weight), filled(*x.function, weight, 0), stored(first, old_first),
          stored(second, old_second)};
}

}  // namespace tightfit::stablehlo
