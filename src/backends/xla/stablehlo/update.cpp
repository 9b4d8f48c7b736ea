#include <map>

#include "backends/xla/stablehlo/ops.h"
#include "backends/xla/stablehlo/random.h"

namespace tightfit::stablehlo {
namespace {

Tensor rate(const Operands& x, op::Rate which) { return column(x.in[4], which); }

Tensor squared_norm(const Tensor& values) { return sum(sum(values * values, 1), 0); }

// What AdamW and LAMB have in common.
struct Moved {
  Tensor finite;  // whether the gradients' norm is
  Tensor first;
  Tensor second;
  Tensor direction;  // without the first bias correction
};

template <class Optimizer>
Moved moved_by(const Optimizer& op, const Operands& x) {
  const Tensor old_first = widened(x.in[2]);
  const Tensor old_second = widened(x.in[3]);
  const Tensor unscale = rate(x, op::kUnscale);
  const Tensor norm = sqrt(x.in[5]) * unscale;
  const Tensor gradient =
      widened(x.in[1]) * (op.clip > 0 ? unscale * min(1, op.clip / (norm + op::kClipEpsilon)) : unscale);

  // In this form a moment's rounded share, not one less that, sets how fast it decays.
  const Tensor first = old_first + (1 - op.beta1) * (gradient - old_first);
  const Tensor second = old_second + (1 - op.beta2) * (gradient * gradient - old_second);
  return {is_finite(norm), first, second, first / (sqrt(second) * rate(x, op::kSecondCorrection) + op.epsilon)};
}

Tensors state_after(const Operands& x, const Moved& moved, const Tensor& stepped) {
  const auto stored = [&](const Tensor& fresh, const Tensor& old) {
    return select(moved.finite, x.out[0].element == Element::f32 ? fresh : rounded(fresh, x.in[6]), widened(old));
  };
  // Plain zeros would be copied in by a kernel for each gradient. The compiler cannot tell that these are zeros too.
  const Tensor cleared = select(rate(x, op::kUnscale) < 0, x.in[1], 0);
  return {stored(stepped, x.in[0]), cleared, stored(moved.first, x.in[2]), stored(moved.second, x.in[3])};
}

Tensor lamb_update(const op::Lamb& op, const Operands& x, const Moved& moved) {
  return moved.direction * rate(x, op::kFirstCorrection) + op.weight_decay * widened(x.in[0]);
}

}  // namespace

// Tensors of one shape share a kernel.
Tensor plus_squares(const Tensor& total, const Tensors& tensors) {
  std::map<Dims, Tensor> by_shape;
  for (const Tensor& tensor : tensors) {
    const Tensor values = widened(tensor);
    const auto [squares, is_first] = by_shape.try_emplace(tensor.dims, values * values);
    if (!is_first) squares->second = squares->second + values * values;
  }
  Tensor all = total;
  for (const auto& [dims, squares] : by_shape) all = all + sum(sum(squares, 1), 0);
  return all;
}

Tensors lower(const op::SquaredNorm& /*op*/, const Operands& x) { return {plus_squares(x.in[1], {x.in[0]})}; }

Tensors lower(const op::AdamW& op, const Operands& x) {
  const Tensor weight = widened(x.in[0]);
  const Moved moved = moved_by(op, x);
  const Tensor decayed = op.decays ? weight * rate(x, op::kDecay) : weight;
  return state_after(x, moved, decayed - rate(x, op::kStepSize) * moved.direction);
}

Tensors lower(const op::Lamb& op, const Operands& x) {
  const Tensor weight_norm = sqrt(column(x.in[7], 0));
  const Tensor update_norm = sqrt(column(x.in[7], 1));
  const Tensor ratio = select(min(weight_norm, update_norm) > 0, weight_norm / update_norm, 1);
  const Moved moved = moved_by(op, x);
  const Tensor update = lamb_update(op, x, moved);
  const Tensor step = rate(x, op::kLearningRate) * ratio * update;
  return state_after(x, moved, widened(x.in[0]) - step);
}

Tensors lower(const op::MovingAverage& /*op*/, const Operands& x) {
  const Tensor old = widened(x.in[0]);
  const Tensor moved = old + column(x.in[2], op::kAverageShare) * (widened(x.in[1]) - old);
  return {select(is_finite(x.in[3]), x.out[0].element == Element::f32 ? moved : rounded(moved, x.in[4]), old)};
}

Tensors lower(const op::LambNorms& op, const Operands& x) {
  const Moved moved = moved_by(op.step, x);
  const Tensor of_weight = squared_norm(widened(x.in[0]));
  const Tensor of_update = squared_norm(lamb_update(op.step, x, moved));
  return {select(moved.finite, x.in[6] + concatenate(of_weight, of_update, 1), x.in[6])};
}

}  // namespace tightfit::stablehlo
