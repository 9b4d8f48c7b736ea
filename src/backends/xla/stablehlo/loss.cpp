#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {
namespace {

// For each logit.
struct Terms {
  Tensor loss;
  Tensor slope;
};

// The focal loss of a true class with this probability, and its slope by the probability's logarithm.
Terms focal(const Tensor& log_p) {
  const Tensor p = exp(log_p);
  const Tensor miss = 1 - p;
  return {0 - miss * miss * log_p, miss * (2 * p * log_p - miss)};
}

Tensor log_sigmoid(const Tensor& z) { return min(z, 0) - unary("log_plus_one", exp(0 - unary("abs", z))); }

Terms own_terms(LossKind kind, const Tensor& z, const Tensor& y) {
  if (kind == LossKind::given) return {z * y, y};
  if (kind == LossKind::binary_cross_entropy) return {0 - log_sigmoid(0 - z) - y * z, logistic(z) - y};
  if (kind == LossKind::binary_focal) {
    const Terms yes = focal(log_sigmoid(z));
    const Terms no = focal(log_sigmoid(0 - z));
    return {y * yes.loss + (1 - y) * no.loss, y * yes.slope * logistic(0 - z) - (1 - y) * no.slope * logistic(z)};
  }
  const Tensor error = z - y;
  if (kind == LossKind::squared_error) return {error * error, 2 * error};
  if (kind == LossKind::absolute_error) return {unary("abs", error), unary("sign", error)};
  const Tensor slope = min(max(error, -1), 1);
  return {slope * (error - slope / 2), slope};
}

Terms weighted_terms(LossKind kind, const Tensor& z, const Tensor& y, const Tensor& weights) {
  if (!is_softmax(kind)) {
    const Tensor shares = weights / static_cast<double>(z.dims[1]);
    const Terms own = own_terms(kind, z, y);
    return {shares * own.loss, shares * own.slope};
  }
  const Tensor shifted = z - largest(z, 1);
  const Tensor odds = exp(shifted);
  const Tensor total = sum(odds, 1);
  const Tensor log_p = shifted - log(total);
  const Terms own = kind == LossKind::softmax_focal ? focal(log_p) : Terms{0 - log_p, filled(*z.function, z, -1)};
  const Tensor shares = weights * y;
  const Tensor by_log_p = shares * own.slope;
  return {shares * own.loss, by_log_p - sum(by_log_p, 1) * odds / total};
}

}  // namespace

Tensors lower(const op::Loss& op, const Operands& x) {
  const auto [loss, slope] = weighted_terms(op.kind, x.in[0], x.in[1], x.in[2]);
  return {x.in[3] + sum(sum(loss, 1), 0), slope};
}

}  // namespace tightfit::stablehlo
