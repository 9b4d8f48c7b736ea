// A step has few logits, so the losses are scalar, and in double precision.
#include <algorithm>
#include <cmath>

#include "backends/cpu/ops.h"

namespace tightfit::cpu {
namespace {

struct Row {
  std::span<const float> logits;
  const float* targets;
  double weight;
  float* gradient;
};

double binary_cross_entropy(const Row& row) {
  const double share = row.weight / static_cast<double>(row.logits.size());
  double loss = 0;
  for (size_t i = 0; i < row.logits.size(); ++i) {
    const double z = row.logits[i];
    loss += std::max(z, 0.0) - z * row.targets[i] + std::log1p(std::exp(-std::abs(z)));
    row.gradient[i] = static_cast<float>(share * (1 / (1 + std::exp(-z)) - row.targets[i]));
  }
  return share * loss;
}

double cross_entropy(const Row& row) {
  const double largest = std::ranges::max(row.logits);
  double sum = 0;
  double mass = 0;
  for (size_t i = 0; i < row.logits.size(); ++i) {
    sum += std::exp(row.logits[i] - largest);
    mass += row.targets[i];
  }
  const double log_sum = largest + std::log(sum);
  double loss = 0;
  for (size_t i = 0; i < row.logits.size(); ++i) {
    loss += row.targets[i] * (log_sum - row.logits[i]);
    row.gradient[i] = static_cast<float>(row.weight * (mass * std::exp(row.logits[i] - log_sum) - row.targets[i]));
  }
  return row.weight * loss;
}

double squared_error(const Row& row) {
  const double share = row.weight / static_cast<double>(row.logits.size());
  double loss = 0;
  for (size_t i = 0; i < row.logits.size(); ++i) {
    const double error = double{row.logits[i]} - row.targets[i];
    loss += error * error;
    row.gradient[i] = static_cast<float>(share * 2 * error);
  }
  return share * loss;
}

}  // namespace

void run(const op::Loss& op, const Operands& x) {
  const Matrix& logits = x.in[0];
  auto* row_loss = squared_error;
  if (op.kind == LossKind::binary_cross_entropy) row_loss = binary_cross_entropy;
  if (op.kind == LossKind::cross_entropy) row_loss = cross_entropy;
  double total = *x.out[0].line<float>(0);
  for (int64_t i = 0; i < logits.height; ++i) {
    total += row_loss({std::span(logits.line<float>(i), logits.width), x.in[1].line<float>(i), *x.in[2].line<float>(i),
                       x.out[1].line<float>(i)});
  }
  *x.out[0].line<float>(0) = static_cast<float>(total);
}

}  // namespace tightfit::cpu
