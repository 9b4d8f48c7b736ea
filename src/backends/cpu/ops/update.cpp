#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/ops.h"
#include "backends/cpu/parallel.h"
#include "backends/cpu/passes.h"

namespace tightfit::cpu {

size_t prepare(const op::SquaredNorm& /*op*/, const Operands& x) {
  return divide_up(x.in[0].size(), kTaskElements) * sizeof(float);
}

void run(const op::SquaredNorm& /*op*/, const Operands& x) {
  const std::span partial(reinterpret_cast<float*>(x.scratch.data()), divide_up(x.in[0].size(), kTaskElements));
  parallel_ranges(x.in[0].size(), kTaskElements, [&](int64_t first, int64_t count) {
    partial[first / kTaskElements] = kernel::squared_norm(std::span(x.in[0].line<float>(0) + first, count));
  });
  float& total = *x.out[0].line<float>(0);
  total = static_cast<float>(std::accumulate(partial.begin(), partial.end(), double{total}));
}

void run(const op::AdamW& op, const Operands& x) {
  const float* rates = x.in[4].line<float>(0);
  const double unscale = rates[op::kUnscale];
  const double norm = std::sqrt(double{*x.in[5].line<float>(0)}) * unscale;
  if (!std::isfinite(norm)) {
    fill_zeros(x.out[1]);
    return;
  }
  const double clip = op.clip > 0 ? std::min(1.0, op.clip / (norm + op::kClipEpsilon)) : 1;
  const kernel::AdamWStep step{.gradient_scale = static_cast<float>(clip * unscale),
                               .first_share = static_cast<float>(1 - op.beta1),
                               .second_share = static_cast<float>(1 - op.beta2),
                               .decay = op.decays ? rates[op::kDecay] : 1,
                               .step_size = rates[op::kStepSize],
                               .second_correction = rates[op::kSecondCorrection],
                               .epsilon = static_cast<float>(op.epsilon)};
  parallel_ranges(x.out[0].size(), kTaskElements, [&](int64_t first, int64_t count) {
    const auto state = [&](size_t kind) { return x.out[kind].line<float>(0) + first; };
    kernel::adamw(step, std::span(state(0), count), state(1), state(2), state(3));
  });
}

}  // namespace tightfit::cpu
