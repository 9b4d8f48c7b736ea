#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {
namespace {

// In f32, with a line for each run of as many columns as the scale has.
Tensor runs_of(const Tensor& x, const Tensor& scale) {
  return reshape(widened(x), {x.dims[0] * x.dims[1] / scale.dims[1], scale.dims[1]});
}

// A norm reads its input twice. Left alone, a GPU's compiler may keep that in f32 in between.
Tensor in_memory(const Tensor& x) { return x.element == Element::f32 ? x : x.function->in_memory(x); }

// The factor goes before the sum, since after it a GPU would spend a kernel on it.
Tensor mean_of_line(const Tensor& x) { return sum(x * (1 / static_cast<double>(x.dims[1])), 1); }

Tensor inverse_root_mean_square(const Tensor& x, float epsilon) {
  return unary("rsqrt", mean_of_line(x * x) + epsilon);
}

Tensor whole_scale(const op::RmsNorm& op, const Tensor& scale) { return op.offset == 0 ? scale : scale + op.offset; }

// A line, less its mean. Sums of it that need no mean can all be taken in one pass over the memory.
class Centred {
 public:
  Centred(const Tensor& x, float epsilon) : rough_(widened(x)), mean_(mean_of_line(rough_)) {
    // Cancellation in one pass costs f32 values some digits, but far fewer than 16-bit values lack.
    const bool takes_two_passes = x.element == Element::f32;
    values = rough_ - mean_;
    if (takes_two_passes) {
      rough_ = values;
      mean_ = filled(*x.function, mean_, 0);
    }
    inverse_deviation = unary("rsqrt", max(mean_of_products(rough_, mean_), 0) + epsilon);
  }

  // The mean of `values` times `other`, given the mean of `other`.
  Tensor mean_of_products(const Tensor& other, const Tensor& its_mean) const {
    return mean_of_line(rough_ * other) - mean_ * its_mean;
  }

  Tensor values;
  Tensor inverse_deviation;

 private:
  Tensor rough_;  // `values` plus `mean_`
  Tensor mean_;
};

}  // namespace

Tensors lower(const op::LayerNorm& op, const Operands& x) {
  const Centred line(in_memory(x.in[0]), op.epsilon);
  return {line.values * line.inverse_deviation * x.in[1] + x.in[2]};
}

Tensors lower(const op::LayerNormGrad& op, const Operands& x) {
  const Tensor dy = widened(in_memory(x.in[0]));
  const Centred line(x.in[1], op.epsilon);
  const Tensor normal = line.values * line.inverse_deviation;
  const Tensor scaled = dy * x.in[2];
  const Tensor level = mean_of_line(scaled);
  const Tensor tilt = line.mean_of_products(scaled, level) * line.inverse_deviation;
  const Tensor dx = (scaled - level - normal * tilt) * line.inverse_deviation;
  return {dx, x.column_sums->add(x.in[3], dy * normal), x.column_sums->add(x.in[4], dy)};
}

Tensors lower(const op::RmsNorm& op, const Operands& x) {
  const Tensor runs = runs_of(x.in[0], x.in[1]);
  return {reshape(runs * inverse_root_mean_square(runs, op.epsilon) * whole_scale(op, x.in[1]), x.in[0].dims)};
}

Tensors lower(const op::RmsNormGrad& op, const Operands& x) {
  const Tensor dy = runs_of(x.in[0], x.in[2]);
  const Tensor runs = runs_of(x.in[1], x.in[2]);
  const Tensor inverse_deviation = inverse_root_mean_square(runs, op.forward.epsilon);
  const Tensor normal = runs * inverse_deviation;
  const Tensor scaled = dy * whole_scale(op.forward, x.in[2]);
  const Tensor dx = (scaled - normal * (mean_of_line(scaled * runs) * inverse_deviation)) * inverse_deviation;
  return {reshape(dx, x.in[0].dims), x.column_sums->add(x.in[3], dy * normal)};
}

}  // namespace tightfit::stablehlo
