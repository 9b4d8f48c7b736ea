#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/ops.h"
#include "backends/cpu/parallel.h"
#include "backends/cpu/passes.h"

namespace tightfit::cpu {
namespace {

// Widens a piece at a time, small enough to stay in the nearest cache.
void adamw_in_bf16(const kernel::AdamWStep& step, const Operands& x, int64_t first, int64_t count) {
  constexpr int64_t kPiece = 1024;
  const Key key = *x.in[6].line<Key>(0);
  std::array<std::array<float, kPiece>, 4> wide;
  for (int64_t at = first; at < first + count; at += kPiece) {
    const int64_t size = std::min(kPiece, first + count - at);
    for (size_t kind = 0; kind < wide.size(); ++kind) {
      kernel::convert(x.out[kind].elements(at, size),
                      {reinterpret_cast<std::byte*>(wide[kind].data()), DType::f32, 1, size});
    }
    kernel::adamw(step, std::span(wide[0]).first(size), wide[1].data(), wide[2].data(), wide[3].data());
    for (size_t kind = 0; kind < wide.size(); ++kind) {
      kernel::round_to_bf16(std::span(wide[kind]).first(size), key, at, x.out[kind].elements(at, size));
    }
  }
}

}  // namespace

void run(const op::RoundStochastically& /*op*/, const Operands& x) {
  parallel_ranges(x.out[0].size(), kTaskElements, [&](int64_t first, int64_t count) {
    kernel::round_to_bf16(std::span(x.in[0].line<float>(0) + first, count), *x.in[1].line<Key>(0), first,
                          x.out[0].elements(first, count));
  });
}

size_t prepare(const op::SquaredNorm& /*op*/, const Operands& x) {
  return divide_up(x.in[0].size(), kTaskElements) * sizeof(float);
}

void run(const op::SquaredNorm& /*op*/, const Operands& x) {
  const std::span partial(reinterpret_cast<float*>(x.scratch.data()), divide_up(x.in[0].size(), kTaskElements));
  parallel_ranges(x.in[0].size(), kTaskElements, [&](int64_t first, int64_t count) {
    partial[first / kTaskElements] = kernel::squared_norm(x.in[0].elements(first, count));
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
    if (x.out[0].dtype == DType::bf16) {
      adamw_in_bf16(step, x, first, count);
      return;
    }
    const auto state = [&](size_t kind) { return x.out[kind].line<float>(0) + first; };
    kernel::adamw(step, std::span(state(0), count), state(1), state(2), state(3));
  });
}

}  // namespace tightfit::cpu
