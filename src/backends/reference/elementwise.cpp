#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "backends/reference/ops.h"
#include "base/random.h"

namespace tightfit::reference {
namespace {

// The function's value and slope.
std::pair<double, double> activation(Activation kind, double x) {
  using std::numbers::pi;
  if (kind == Activation::gelu) {
    const double below = std::erfc(-x / std::numbers::sqrt2) / 2;
    return {x * below, below + x * std::exp(-x * x / 2) / std::sqrt(2 * pi)};
  }
  if (kind == Activation::gelu_tanh) {
    const double t = std::tanh(std::sqrt(2 / pi) * (x + 0.044715 * x * x * x));
    return {x * (1 + t) / 2, (1 + t) / 2 + x * (1 - t * t) * std::sqrt(2 / pi) * (1 + 3 * 0.044715 * x * x) / 2};
  }
  if (kind == Activation::silu) {
    const double gate = 1 / (1 + std::exp(-x));
    return {x * gate, gate + x * gate * (1 - gate)};
  }
  if (kind == Activation::relu) return {std::max(x, 0.0), x > 0 ? 1 : 0};
  return {std::tanh(x), 1 - std::tanh(x) * std::tanh(x)};
}

Key key_at(const Tensor& keys, int64_t line) {
  return {static_cast<uint32_t>(keys(line, 0)), static_cast<uint32_t>(keys(line, 1))};
}

}  // namespace

double dropout_factor(const Tensor& keys, int64_t line, int64_t element, float rate) {
  return mix(key_at(keys, line), static_cast<uint32_t>(element)) < drop_threshold(rate) ? 0 : 1 / (1 - double{rate});
}

void run(const op::Zeros& /*op*/, const Tensors& /*in*/, Tensors& out) { std::ranges::fill(out[0].values, 0); }

void run(const op::Cast& /*op*/, const Tensors& in, Tensors& out) { out[0] = in[0]; }

void run(const op::Add& /*op*/, const Tensors& in, Tensors& out) {
  out[0].each([&](int64_t i, int64_t j) { out[0](i, j) = in[0](i, j) + in[1](i, j); });
}

void run(const op::Scale& op, const Tensors& in, Tensors& out) {
  out[0].each([&](int64_t i, int64_t j) { out[0](i, j) = op.factor * in[0](i, j); });
}

void run(const op::ScaleLines& /*op*/, const Tensors& in, Tensors& out) {
  out[0].each([&](int64_t i, int64_t j) { out[0](i, j) = in[1](i, 0) * in[0](i, j); });
}

void run(const op::Activate& op, const Tensors& in, Tensors& out) {
  out[0].each([&](int64_t i, int64_t j) { out[0](i, j) = activation(op.kind, in[0](i, j)).first; });
}

void run(const op::ActivateGrad& op, const Tensors& in, Tensors& out) {
  out[0].each([&](int64_t i, int64_t j) { out[0](i, j) = in[0](i, j) * activation(op.kind, in[1](i, j)).second; });
}

void run(const op::Gate& op, const Tensors& in, Tensors& out) {
  out[0].each([&](int64_t i, int64_t j) { out[0](i, j) = activation(op.kind, in[0](i, j)).first * in[1](i, j); });
}

void run(const op::GateGrad& op, const Tensors& in, Tensors& out) {
  out[0].each([&](int64_t i, int64_t j) {
    const auto [value, slope] = activation(op.kind, in[1](i, j));
    out[0](i, j) = in[0](i, j) * in[2](i, j) * slope;
    out[1](i, j) = in[0](i, j) * value;
  });
}

void run(const op::DropoutKeys& op, const Tensors& in, Tensors& out) {
  for (int64_t line = 0; line < out[0].height; ++line) {
    const Key key = threefry(key_at(in[0], line), {static_cast<uint32_t>(in[1](0, 0)), op.site});
    out[0](line, 0) = key.low;
    out[0](line, 1) = key.high;
  }
}

void run(const op::Dropout& op, const Tensors& in, Tensors& out) {
  out[0].each([&](int64_t i, int64_t j) { out[0](i, j) = in[0](i, j) * dropout_factor(in[1], i, j, op.rate); });
}

}  // namespace tightfit::reference
