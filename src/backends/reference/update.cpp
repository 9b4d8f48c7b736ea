#include <algorithm>
#include <cmath>

#include "backends/reference/ops.h"
#include "base/random.h"

namespace tightfit::reference {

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
  const double norm = std::sqrt(in[5](0, 0)) * rates(0, op::kUnscale);
  std::ranges::fill(out[1].values, 0);
  if (!std::isfinite(norm)) return;
  const double clip = op.clip > 0 ? std::min(1.0, op.clip / (norm + op::kClipEpsilon)) : 1;
  in[0].each([&](int64_t i, int64_t j) {
    const double gradient = in[1](i, j) * rates(0, op::kUnscale) * clip;
    const double first = op.beta1 * in[2](i, j) + (1 - op.beta1) * gradient;
    const double second = op.beta2 * in[3](i, j) + (1 - op.beta2) * gradient * gradient;
    out[0](i, j) = in[0](i, j) * (op.decays ? rates(0, op::kDecay) : 1) -
                   rates(0, op::kStepSize) * first / (std::sqrt(second) * rates(0, op::kSecondCorrection) + op.epsilon);
    out[2](i, j) = first;
    out[3](i, j) = second;
  });
}

}  // namespace tightfit::reference
