// The products with 4-bit weights. The compiler fuses the widening into one kernel, whose result lives for one product.
#include <span>
#include <vector>

#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {
namespace {

// Chooses by one bit of the codes after another, since a TPU gathers slowly.
Tensor level_of(const Tensor& codes, std::span<const float> levels) {
  const size_t half = levels.size() / 2;
  const Tensor is_upper = (codes & static_cast<double>(half)) > 0;
  if (half == 1) return select(is_upper, levels[1], levels[0]);
  const Tensor lower = level_of(codes, levels.first(half));
  return select(is_upper, level_of(codes, levels.last(half)), lower);
}

Operands with_widened_weight(const FourBits& format, Operands x) {
  constexpr int64_t kCodes = FourBits::kCodesPerWord;
  const int64_t lines = x.in[1].dims[0];
  const int64_t runs = format.width / format.run;
  const Tensor words = reshape(slice(x.in[1], 1, 0, format.code_words()), {lines, format.code_words(), 1});
  const Tensor shifted = words >> iota(*x.function, {Element::u32, {1, 1, kCodes}}, 2) * 4;
  const Tensor codes = slice(reshape(shifted, {lines, format.code_words() * kCodes}), 1, 0, format.width);
  const Tensor scales = bitcast(slice(x.in[1], 1, format.code_words(), runs), Element::f32);
  const Tensor exact =
      level_of(reshape(codes, {lines, runs, format.run}), values_of(format.levels)) * reshape(scales, {lines, runs, 1});
  const Element element = x.in[0].element;
  const Tensor weights =
      element_of(format.rounding) == element ? exact : rounded_like(exact, element_of(format.rounding));
  x.in[1] = reshape(convert(weights, element), {lines, format.width});
  return x;
}

}  // namespace

Tensors lower(const op::FourBitLinear& op, const Operands& x) {
  return lower(op::Linear{}, with_widened_weight(op.format, x));
}

Tensors lower(const op::FourBitInputGrad& op, const Operands& x) {
  return lower(op::LinearInputGrad{}, with_widened_weight(op.format, x));
}

}  // namespace tightfit::stablehlo
