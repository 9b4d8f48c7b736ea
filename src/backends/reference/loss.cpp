#include <cmath>
#include <utility>

#include "backends/reference/ops.h"

namespace tightfit::reference {
namespace {

// A loss, and its derivative.
using Term = std::pair<double, double>;

// By `p`, the probability that was given to the true class. `miss` is 1 - p.
Term class_term(LossKind kind, double p, double miss) {
  if (kind == LossKind::binary_cross_entropy || kind == LossKind::cross_entropy) return {-std::log(p), -1 / p};
  return {-miss * miss * std::log(p), 2 * miss * std::log(p) - miss * miss / p};
}

// By the logit.
Term own_term(LossKind kind, double z, double y) {
  if (kind == LossKind::given) return {z * y, y};
  const double error = z - y;
  const double sign = error > 0 ? 1 : error < 0 ? -1 : 0;
  if (kind == LossKind::squared_error) return {error * error, 2 * error};
  if (kind == LossKind::absolute_error) return {std::abs(error), sign};
  if (kind == LossKind::huber)
    return std::abs(error) < 1 ? Term{error * error / 2, error} : Term{std::abs(error) - 0.5, sign};
  const double p = 1 / (1 + std::exp(-z));
  const double q = 1 / (1 + std::exp(z));
  const Term yes = class_term(kind, p, q);
  const Term no = class_term(kind, q, p);
  return {y * yes.first + (1 - y) * no.first, (y * yes.second - (1 - y) * no.second) * p * q};
}

double softmax(const Tensor& logits, int64_t row, int64_t j) {
  double odds = 0;
  for (int64_t other = 0; other < logits.width; ++other) odds += std::exp(logits(row, other) - logits(row, j));
  return 1 / odds;
}

}  // namespace

void run(const op::Loss& op, const Tensors& in, Tensors& out) {
  const Tensor& logits = in[0];
  logits.each([&](int64_t row, int64_t j) {
    if (!is_softmax(op.kind)) {
      const double weight = in[2](row, j) / static_cast<double>(logits.width);
      const auto [loss, slope] = own_term(op.kind, logits(row, j), in[1](row, j));
      out[0](0, 0) += weight * loss;
      out[1](row, j) = weight * slope;
      return;
    }
    const double weight = in[2](row, j) * in[1](row, j);
    const double p = softmax(logits, row, j);
    const auto [loss, slope] = class_term(op.kind, p, 1 - p);
    out[0](0, 0) += weight * loss;
    for (int64_t k = 0; k < logits.width; ++k)
      out[1](row, k) += weight * slope * p * ((k == j ? 1 : 0) - softmax(logits, row, k));
  });
}

}  // namespace tightfit::reference
