#include <algorithm>
#include <cmath>

#include "backends/reference/ops.h"
#include "base/random.h"

namespace tightfit::reference {
namespace {

// One element's moments after a step, and Adam's direction without its first bias correction.
struct Moved {
  double first;
  double second;
  double direction;
};

// Calls `visit(line, column, moved)` for each element, unless the gradients' norm is not finite.
template <class Optimizer, class Visit>
void each_moved(const Optimizer& op, const Tensors& in, Visit visit) {
  const Tensor& rates = in[4];
  const double norm = std::sqrt(in[5](0, 0)) * rates(0, op::kUnscale);
  if (!std::isfinite(norm)) return;
  const double clip = op.clip > 0 ? std::min(1.0, op.clip / (norm + op::kClipEpsilon)) : 1;
  in[0].each([&](int64_t i, int64_t j) {
    const double gradient = in[1](i, j) * rates(0, op::kUnscale) * clip;
    const double first = op.beta1 * in[2](i, j) + (1 - op.beta1) * gradient;
    const double second = op.beta2 * in[3](i, j) + (1 - op.beta2) * gradient * gradient;
    visit(i, j, Moved{first, second, first / (std::sqrt(second) * rates(0, op::kSecondCorrection) + op.epsilon)});
  });
}

// `stepped(weight, direction)` gives the new weight.
template <class Optimizer, class Stepped>
void take_step(const Optimizer& op, const Tensors& in, Tensors& out, Stepped stepped) {
  std::ranges::fill(out[1].values, 0);
  each_moved(op, in, [&](int64_t i, int64_t j, const Moved& moved) {
    out[0](i, j) = stepped(in[0](i, j), moved.direction);
    out[2](i, j) = moved.first;
    out[3](i, j) = moved.second;
  });
}

double lamb_update(const op::Lamb& op, const Tensor& rates, double weight, double direction) {
  return direction * rates(0, op::kFirstCorrection) + op.weight_decay * weight;
}

}  // namespace

void run(const op::RoundStochastically& /*op*/, const Tensors& in, Tensors& out) {
  const Key key{static_cast<uint32_t>(in[1](0, 0)), static_cast<uint32_t>(in[1](0, 1))};
  for (uint32_t i = 0; i < in[0].values.size(); ++i) {
    out[0].values[i] = bf16_to_float(round_stochastically(static_cast<float>(in[0].values[i]), key, i));
  }
}

void run(const op::SquaredNorm& /*op*/, const Tensors& in, Tensors& out) {
  for (const double value : in[0].values) out[0](0, 0) += value * value;
}

void run(const op::AdamW& op, const Tensors& in, Tensors& out) {
  const Tensor& rates = in[4];
  take_step(op, in, out, [&](double weight, double direction) {
    return weight * (op.decays ? rates(0, op::kDecay) : 1) - rates(0, op::kStepSize) * direction;
  });
}

void run(const op::Lamb& op, const Tensors& in, Tensors& out) {
  const Tensor& rates = in[4];
  const Tensor& norms = in[7];
  const double ratio = norms(0, 0) > 0 && norms(0, 1) > 0 ? std::sqrt(norms(0, 0) / norms(0, 1)) : 1;
  take_step(op, in, out, [&](double weight, double direction) {
    return weight - rates(0, op::kLearningRate) * ratio * lamb_update(op, rates, weight, direction);
  });
}

void run(const op::MovingAverage& /*op*/, const Tensors& in, Tensors& out) {
  if (!std::isfinite(in[3](0, 0))) return;
  in[0].each(
      [&](int64_t i, int64_t j) { out[0](i, j) = std::lerp(in[0](i, j), in[1](i, j), in[2](0, op::kAverageShare)); });
}

void run(const op::LambNorms& op, const Tensors& in, Tensors& out) {
  each_moved(op.step, in, [&](int64_t i, int64_t j, const Moved& moved) {
    out[0](0, 0) += std::pow(in[0](i, j), 2);
    out[0](0, 1) += std::pow(lamb_update(op.step, in[4], in[0](i, j), moved.direction), 2);
  });
}

}  // namespace tightfit::reference
