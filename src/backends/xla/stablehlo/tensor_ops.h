// StableHLO's ops, such that a lowering reads like its equations. Elementwise ops take numbers, and stretch dimensions
// of size one.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "backends/xla/stablehlo/function.h"

namespace tightfit::stablehlo {

// A tensor, or a number that takes the type of the tensor beside it.
struct Term {
  Term(Tensor value) : tensor(std::move(value)) {}
  Term(double value) : number(value) {}

  std::optional<Tensor> tensor;
  double number = 0;
};

Tensor filled(Function& function, const TensorType& type, double value);
// One value for each element. Unlike what is computed from `iota`, it takes no kernel.
Tensor literal(Function& function, const TensorType& type, std::span<const double> values);
// 0, 1, ... along `axis`.
Tensor iota(Function& function, const TensorType& type, int64_t axis);

Tensor convert(const Tensor& x, Element to);
Tensor bitcast(const Tensor& x, Element to);
inline Tensor widened(const Tensor& x) { return convert(x, Element::f32); }
// An f32 tensor with the values that a conversion to `to` and back would give. The compiler would drop those
// conversions.
Tensor rounded_like(const Tensor& x, Element to);
Tensor reshape(const Tensor& x, const Dims& dims);
Tensor transpose(const Tensor& x, const Dims& order);
// Indices `first` to `first + count - 1` along `axis`.
Tensor slice(const Tensor& x, int64_t axis, int64_t first, int64_t count);
inline Tensor column(const Tensor& x, int64_t index) { return slice(x, 1, index, 1); }
Tensor concatenate(const Tensors& parts, int64_t axis);
inline Tensor concatenate(const Tensor& a, const Tensor& b, int64_t axis) { return concatenate({a, b}, axis); }
// The same for two tensors of size one along `axis`, in a form that the compiler fuses with what computes them.
Tensor paired(const Tensor& a, const Tensor& b, int64_t axis);
// The same values, such that one GPU kernel can make results of several slices of them. The compiler joins no kernels
// that it sees to read different slices.
Tensor for_slicing(const Tensor& x);
// Repeats each dimension of size one to its size in `dims`.
Tensor stretched(const Tensor& x, const Dims& dims);
// With zeros around it, so that it starts at `first` of `count` along `axis`.
Tensor padded(const Tensor& x, int64_t axis, int64_t first, int64_t count);

// `op` is StableHLO's name for it.
Tensor unary(std::string_view op, const Tensor& x);
Tensor binary(std::string_view op, const Term& a, const Term& b);
// `direction` is one of EQ, NE, LT, LE, GT and GE.
Tensor compare(std::string_view direction, const Term& a, const Term& b);
Tensor select(const Tensor& condition, const Term& if_true, const Term& if_false);

inline Tensor operator+(const Term& a, const Term& b) { return binary("add", a, b); }
inline Tensor operator-(const Term& a, const Term& b) { return binary("subtract", a, b); }
inline Tensor operator*(const Term& a, const Term& b) { return binary("multiply", a, b); }
inline Tensor operator/(const Term& a, const Term& b) { return binary("divide", a, b); }
inline Tensor operator&(const Term& a, const Term& b) { return binary("and", a, b); }
inline Tensor operator|(const Term& a, const Term& b) { return binary("or", a, b); }
inline Tensor operator^(const Term& a, const Term& b) { return binary("xor", a, b); }
inline Tensor operator<<(const Term& a, const Term& b) { return binary("shift_left", a, b); }
inline Tensor operator>>(const Term& a, const Term& b) { return binary("shift_right_logical", a, b); }
inline Tensor operator<(const Term& a, const Term& b) { return compare("LT", a, b); }
inline Tensor operator>(const Term& a, const Term& b) { return compare("GT", a, b); }
inline Tensor operator>=(const Term& a, const Term& b) { return compare("GE", a, b); }
inline Tensor max(const Term& a, const Term& b) { return binary("maximum", a, b); }
inline Tensor min(const Term& a, const Term& b) { return binary("minimum", a, b); }
inline Tensor exp(const Tensor& x) { return unary("exponential", x); }
inline Tensor log(const Tensor& x) { return unary("log", x); }
inline Tensor sqrt(const Tensor& x) { return unary("sqrt", x); }
inline Tensor tanh(const Tensor& x) { return unary("tanh", x); }
inline Tensor logistic(const Tensor& x) { return unary("logistic", x); }
Tensor erf(const Tensor& x);
Tensor is_finite(const Tensor& x);

// These keep the axis, with size one.
Tensor sum(const Tensor& x, int64_t axis);

// Of finite f32 values.
Tensor largest(const Tensor& x, int64_t axis);
// The body of a collective or a scatter that adds.
std::string adding_region(Element element);

// One side of a product.
struct Factor {
  Tensor tensor;
  int64_t summed_axis;
  Dims batch_axes;
};
// Sums in f32 and gives f32, with the batch axes first, then the rest of `a`'s, then the rest of `b`'s.
Tensor dot(Factor a, Factor b);
// Likewise, but rounded to the factors' type where the result would be written to memory.
Tensor narrow_dot(Factor a, Factor b);

}  // namespace tightfit::stablehlo
