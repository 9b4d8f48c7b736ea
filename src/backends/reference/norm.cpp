#include <cmath>

#include "backends/reference/ops.h"

namespace tightfit::reference {
namespace {

struct Normalised {
  std::vector<double> values;
  double deviation;
};

Normalised normalise(const Tensor& x, int64_t line, double epsilon) {
  const auto count = static_cast<double>(x.width);
  double mean = 0;
  for (int64_t j = 0; j < x.width; ++j) mean += x(line, j) / count;
  double variance = 0;
  for (int64_t j = 0; j < x.width; ++j) variance += (x(line, j) - mean) * (x(line, j) - mean) / count;
  Normalised result{std::vector<double>(x.width), std::sqrt(variance + epsilon)};
  for (int64_t j = 0; j < x.width; ++j) result.values[j] = (x(line, j) - mean) / result.deviation;
  return result;
}

// The mean of a * b over the run of `size` columns that holds `column`, each weighted by `scale` if there is one.
double mean_product(const Tensor& a, const Tensor& b, const Tensor* scale, int64_t line, int64_t column, int64_t size) {
  const int64_t first = column - column % size;
  double sum = 0;
  for (int64_t j = 0; j < size; ++j)
    sum += a(line, first + j) * b(line, first + j) * (scale != nullptr ? (*scale)(0, j) : 1);
  return sum / static_cast<double>(size);
}

}  // namespace

void run(const op::LayerNorm& op, const Tensors& in, Tensors& out) {
  for (int64_t line = 0; line < in[0].height; ++line) {
    const Normalised x = normalise(in[0], line, op.epsilon);
    for (int64_t j = 0; j < in[0].width; ++j) out[0](line, j) = x.values[j] * in[1](0, j) + in[2](0, j);
  }
}

void run(const op::LayerNormGrad& op, const Tensors& in, Tensors& out) {
  const Tensor& dy = in[0];
  const Tensor& scale = in[2];
  const auto count = static_cast<double>(dy.width);
  for (int64_t line = 0; line < dy.height; ++line) {
    const Normalised x = normalise(in[1], line, op.epsilon);
    double mean = 0;
    double along_x = 0;
    for (int64_t j = 0; j < dy.width; ++j) {
      mean += dy(line, j) * scale(0, j) / count;
      along_x += dy(line, j) * scale(0, j) * x.values[j] / count;
    }
    for (int64_t j = 0; j < dy.width; ++j) {
      out[0](line, j) = (dy(line, j) * scale(0, j) - mean - x.values[j] * along_x) / x.deviation;
      out[1](0, j) += dy(line, j) * x.values[j];
      out[2](0, j) += dy(line, j);
    }
  }
}

void run(const op::RmsNorm& op, const Tensors& in, Tensors& out) {
  const Tensor& x = in[0];
  const int64_t size = in[1].width;
  x.each([&](int64_t i, int64_t j) {
    out[0](i, j) =
        x(i, j) / std::sqrt(mean_product(x, x, nullptr, i, j, size) + op.epsilon) * (op.offset + in[1](0, j % size));
  });
}

void run(const op::RmsNormGrad& op, const Tensors& in, Tensors& out) {
  const Tensor& dy = in[0];
  const Tensor& x = in[1];
  Tensor scale = in[2];
  scale.each([&](int64_t i, int64_t j) { scale(i, j) += op.forward.offset; });
  x.each([&](int64_t i, int64_t j) {
    const double square = mean_product(x, x, nullptr, i, j, scale.width) + op.forward.epsilon;
    const double along_x = mean_product(dy, x, &scale, i, j, scale.width) / square;
    out[0](i, j) = (dy(i, j) * scale(0, j % scale.width) - x(i, j) * along_x) / std::sqrt(square);
    out[1](0, j % scale.width) += dy(i, j) * x(i, j) / std::sqrt(square);
  });
}

}  // namespace tightfit::reference
