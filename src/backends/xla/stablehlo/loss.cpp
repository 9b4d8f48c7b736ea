#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {
namespace {

// For each logit.
struct Terms {
  Tensor loss;
  Tensor slope;
};

Terms terms_of(LossKind kind, const Tensor& z, const Tensor& y) {
  if (kind == LossKind::squared_error) {
    const Tensor error = z - y;
    return {error * error, 2 * error};
  }
  if (kind == LossKind::binary_cross_entropy) {
    return {max(z, 0) - y * z + unary("log_plus_one", exp(0 - unary("abs", z))), logistic(z) - y};
  }
  const Tensor shifted = z - largest(z, 1);
  const Tensor odds = exp(shifted);
  const Tensor total = sum(odds, 1);
  return {y * (log(total) - shifted), sum(y, 1) * odds / total - y};
}

}  // namespace

Tensors lower(const op::Loss& op, const Operands& x) {
  const auto [loss, slope] = terms_of(op.kind, x.in[0], x.in[1]);
  const Tensor weight = op.kind == LossKind::cross_entropy ? x.in[2] : x.in[2] / static_cast<double>(loss.dims[1]);
  return {x.in[3] + sum(sum(weight * loss, 1), 0), weight * slope};
}

}  // namespace tightfit::stablehlo
