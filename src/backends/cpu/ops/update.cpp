#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/ops.h"
#include "backends/cpu/parallel.h"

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
  const double norm = std::sqrt(double{*x.in[5].line<float>(0)});
  const kernel::AdamWStep step{
      .gradient_scale = op.clip > 0 ? static_cast<float>(std::min(1.0, op.clip / (norm + op::kClipEpsilon))) : 1,
      .first_share = static_cast<float>(1 - op.beta1),
      .second_share = static_cast<float>(1 - op.beta2),
      .decay = static_cast<float>(1 - rates[0] * op.weight_decay),
      .step_size = rates[1],
      .second_correction = rates[2],
      .epsilon = static_cast<float>(op.epsilon)};
  parallel_ranges(x.out[0].size(), kTaskElements, [&](int64_t first, int64_t count) {
    const auto state = [&](size_t kind) { return x.out[kind].line<float>(0) + first; };
    kernel::adamw(step, std::span(state(0), count), state(1), state(2), state(3));
  });
}

}  // namespace tightfit::cpu
