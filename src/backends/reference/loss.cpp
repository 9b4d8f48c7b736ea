#include <cmath>

#include "backends/reference/ops.h"

namespace tightfit::reference {

void run(const op::Loss& op, const Tensors& in, Tensors& out) {
  const Tensor& logits = in[0];
  const Tensor& targets = in[1];
  logits.each([&](int64_t row, int64_t j) {
    const double z = logits(row, j);
    const double y = targets(row, j);
    double weight = in[2](row, 0) / static_cast<double>(logits.width);
    double loss = (z - y) * (z - y);
    double slope = 2 * (z - y);
    if (op.kind == LossKind::binary_cross_entropy) {
      loss = y * std::log1p(std::exp(-z)) + (1 - y) * std::log1p(std::exp(z));
      slope = 1 / (1 + std::exp(-z)) - y;
    } else if (op.kind == LossKind::cross_entropy) {
      double odds = 0;
      double mass = 0;
      for (int64_t other = 0; other < logits.width; ++other) {
        odds += std::exp(logits(row, other) - z);
        mass += targets(row, other);
      }
      weight = in[2](row, 0);
      loss = y * std::log(odds);
      slope = mass / odds - y;
    }
    out[0](0, 0) += weight * loss;
    out[1](row, j) = weight * slope;
  });
}

}  // namespace tightfit::reference
