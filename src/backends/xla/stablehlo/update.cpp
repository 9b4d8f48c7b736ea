#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {

Tensors lower(const op::SquaredNorm& /*op*/, const Operands& x) {
  return {x.in[1] + sum(sum(x.in[0] * x.in[0], 1), 0)};
}

Tensors lower(const op::AdamW& op, const Operands& x) {
  const Tensor& weight = x.in[0];
  const auto rate = [&](op::Rate which) { return column(x.in[4], which); };
  const Tensor unscale = rate(op::kUnscale);
  const Tensor norm = sqrt(x.in[5]) * unscale;
  const Tensor gradient = x.in[1] * (op.clip > 0 ? unscale * min(1, op.clip / (norm + op::kClipEpsilon)) : unscale);

  // In this form a moment's rounded share, not one less that, sets how fast it decays.
  const Tensor first = x.in[2] + (1 - op.beta1) * (gradient - x.in[2]);
  const Tensor second = x.in[3] + (1 - op.beta2) * (gradient * gradient - x.in[3]);
  const Tensor direction = first / (sqrt(second) * rate(op::kSecondCorrection) + op.epsilon);
  const Tensor stepped = (op.decays ? weight * rate(op::kDecay) : weight) - rate(op::kStepSize) * direction;

  const Tensor holds = is_finite(norm);
  return {select(holds, stepped, weight), filled(*x.function, weight, 0), select(holds, first, x.in[2]),
          select(holds, second, x.in[3])};
}

}  // namespace tightfit::stablehlo
