#include "backends/xla/stablehlo/ops.h"
#include "base/error.h"

namespace tightfit::stablehlo {
namespace {

Tensor plus_third_input(const Tensor& product, const Operands& x) {
  return x.in.size() == 3 ? product + widened(x.in[2]) : product;
}

}  // namespace

// The compiler arranges a matmul's operands itself, so packing only rounds.
Tensors lower(const op::Pack& /*op*/, const Operands& x) { return {x.in[0]}; }

Tensors lower(const op::Quantise& op, const Operands& /*x*/) { fail("xla: has no products of {}.", name_of(op.to)); }

Tensors lower(const op::Linear& /*op*/, const Operands& x) {
  return {plus_third_input(narrow_dot({x.in[0], 1}, {x.in[1], 1}), x)};
}

Tensors lower(const op::LinearAdd& /*op*/, const Operands& x) { return lower(op::Linear{}, x); }

Tensors lower(const op::LinearInputGrad& /*op*/, const Operands& x) {
  return {plus_third_input(narrow_dot({x.in[0], 1}, {x.in[1], 0}), x)};
}

Tensors lower(const op::LinearWeightGrad& /*op*/, const Operands& x) {
  return {plus_third_input(dot({x.in[0], 0}, {x.in[1], 0}), x)};
}

Tensors lower(const op::BiasGrad& /*op*/, const Operands& x) { return {x.column_sums->add(x.in[1], widened(x.in[0]))}; }

}  // namespace tightfit::stablehlo
