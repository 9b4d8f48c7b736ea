#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/ops.h"
#include "backends/cpu/parallel.h"
#include "backends/cpu/passes.h"

namespace tightfit::cpu {
namespace {

constexpr int64_t kWidenedAtOnce = 1024;

void widen_into(std::span<float> wide, const Matrix& narrow) {
  kernel::convert(narrow, {reinterpret_cast<std::byte*>(wide.data()), DType::f32, 1, narrow.size()});
}

// Calls `visit` on some elements of four tensors of state, in f32. bf16 is widened a piece at a time, small enough to
// stay in the nearest cache, and is written back if there is a key to round it by.
template <class Visit>
void each_piece(std::span<const Matrix> state, int64_t first, int64_t count, std::optional<Key> key, Visit visit) {
  if (state[0].dtype == DType::f32) {
    const auto start = [&](size_t kind) { return state[kind].line<float>(0) + first; };
    visit(kernel::State{count, start(0), start(1), start(2), start(3)});
    return;
  }

  std::array<std::array<float, kWidenedAtOnce>, 4> wide;
  for (int64_t at = first; at < first + count; at += kWidenedAtOnce) {
    const int64_t size = std::min(kWidenedAtOnce, first + count - at);
    for (size_t kind = 0; kind < wide.size(); ++kind) widen_into(wide[kind], state[kind].elements(at, size));
    visit(kernel::State{size, wide[0].data(), wide[1].data(), wide[2].data(), wide[3].data()});
    for (size_t kind = 0; key && kind < wide.size(); ++kind) {
      kernel::round_to_bf16(std::span(wide[kind]).first(size), *key, at, state[kind].elements(at, size));
    }
  }
}

float rate(const Operands& x, op::Rate which) { return x.in[4].line<float>(0)[which]; }

// Nothing if the gradients' norm is not finite.
template <class Optimizer>
std::optional<kernel::MomentStep> moment_step(const Optimizer& op, const Operands& x) {
  const double unscale = rate(x, op::kUnscale);
  const double norm = std::sqrt(double{*x.in[5].line<float>(0)}) * unscale;
  if (!std::isfinite(norm)) return std::nullopt;
  const double clip = op.clip > 0 ? std::min(1.0, op.clip / (norm + op::kClipEpsilon)) : 1;
  return kernel::MomentStep{.gradient_scale = static_cast<float>(clip * unscale),
                            .first_share = static_cast<float>(1 - op.beta1),
                            .second_share = static_cast<float>(1 - op.beta2),
                            .second_correction = rate(x, op::kSecondCorrection),
                            .epsilon = static_cast<float>(op.epsilon)};
}

// Calls `step(moments, piece)` to change each piece of the state.
template <class Optimizer, class Step>
void take_step(const Optimizer& op, const Operands& x, Step step) {
  const std::optional<kernel::MomentStep> moments = moment_step(op, x);
  if (!moments) {
    fill_zeros(x.out[1]);
    return;
  }
  parallel_ranges(x.out[0].size(), kTaskElements, [&](int64_t first, int64_t count) {
    each_piece(x.out, first, count, *x.in[6].line<Key>(0), [&](kernel::State piece) { step(*moments, piece); });
  });
}

kernel::LambStep lamb_step(const op::Lamb& op, const Operands& x, const kernel::MomentStep& moments) {
  return {moments, rate(x, op::kFirstCorrection), static_cast<float>(op.weight_decay)};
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
  take_step(op, x, [&](const kernel::MomentStep& moments, kernel::State piece) {
    kernel::adamw({moments, op.decays ? rate(x, op::kDecay) : 1, rate(x, op::kStepSize)}, piece);
  });
}

void run(const op::Lamb& op, const Operands& x) {
  const float* norms = x.in[7].line<float>(0);
  const double ratio = norms[0] > 0 && norms[1] > 0 ? std::sqrt(double{norms[0]} / norms[1]) : 1;
  const auto step_size = static_cast<float>(rate(x, op::kLearningRate) * ratio);
  take_step(op, x, [&](const kernel::MomentStep& moments, kernel::State piece) {
    kernel::lamb(lamb_step(op, x, moments), step_size, piece);
  });
}

void run(const op::MovingAverage& /*op*/, const Operands& x) {
  if (!std::isfinite(*x.in[3].line<float>(0))) return;
  const float share = x.in[2].line<float>(0)[op::kAverageShare];
  const auto move = [share](std::span<float> average, const float* weight) {
    for (size_t i = 0; i < average.size(); ++i) average[i] += share * (weight[i] - average[i]);
  };
  const Key key = *x.in[4].line<Key>(0);
  parallel_ranges(x.out[0].size(), kTaskElements, [&](int64_t first, int64_t count) {
    if (x.out[0].dtype == DType::f32)
      return move(std::span(x.out[0].line<float>(0) + first, count), x.in[1].line<float>(0) + first);
    std::array<float, kWidenedAtOnce> average;
    std::array<float, kWidenedAtOnce> weight;
    for (int64_t at = first; at < first + count; at += kWidenedAtOnce) {
      const int64_t size = std::min(kWidenedAtOnce, first + count - at);
      widen_into(average, x.out[0].elements(at, size));
      widen_into(weight, x.in[1].elements(at, size));
      move(std::span(average).first(size), weight.data());
      kernel::round_to_bf16(std::span(average).first(size), key, at, x.out[0].elements(at, size));
    }
  });
}

size_t prepare(const op::LambNorms& /*op*/, const Operands& x) {
  return divide_up(x.in[0].size(), kTaskElements) * sizeof(kernel::LambNorms);
}

void run(const op::LambNorms& op, const Operands& x) {
  const std::optional<kernel::MomentStep> moments = moment_step(op.step, x);
  if (!moments) return;
  const kernel::LambStep step = lamb_step(op.step, x, *moments);
  const std::span partial(reinterpret_cast<kernel::LambNorms*>(x.scratch.data()),
                          divide_up(x.in[0].size(), kTaskElements));
  parallel_ranges(x.in[0].size(), kTaskElements, [&](int64_t first, int64_t count) {
    kernel::LambNorms sum;
    each_piece(x.in, first, count, std::nullopt,
               [&](kernel::State piece) { sum = sum + kernel::lamb_norms(step, piece); });
    partial[first / kTaskElements] = sum;
  });
  float* norms = x.out[0].line<float>(0);
  const auto total = std::accumulate(partial.begin(), partial.end(), kernel::LambNorms{norms[0], norms[1]});
  norms[0] = static_cast<float>(total.weight);
  norms[1] = static_cast<float>(total.update);
}

}  // namespace tightfit::cpu
