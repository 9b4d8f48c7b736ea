#include "backends/xla/stablehlo/tensor_ops.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/error.h"

namespace tightfit::stablehlo {
namespace {

std::string number_text(Element element, double value) {
  const bool whole = element == Element::i32 || element == Element::u32;
  return whole ? std::to_string(static_cast<int64_t>(value)) : fmt::format("{:.9e}", static_cast<float>(value));
}

Tensor scalar(Function& function, Element element, double value) {
  const TensorType type{element, {}};
  return function.emit(type,
                       fmt::format("stablehlo.constant dense<{}> : {}", number_text(element, value), type.text()));
}

Tensor expanded(const Term& term, Function& function, const TensorType& type) {
  return term.tensor ? stretched(*term.tensor, type.dims) : filled(function, type, term.number);
}

// The dimensions to which both stretch.
Dims joint(Dims dims, const Term& term) {
  if (!term.tensor) return dims;
  const Dims& other = term.tensor->dims;
  if (other.size() != dims.size()) fail("stablehlo: the shapes {} and {} differ in rank.", dims, other);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == 1) dims[axis] = other[axis];
    if (other[axis] != 1 && other[axis] != dims[axis]) fail("stablehlo: the shapes {} and {} disagree.", dims, other);
  }
  return dims;
}

std::pair<Tensor, Tensor> alike(const Term& a, const Term& b) {
  const Tensor& model = a.tensor ? *a.tensor : b.tensor.value();
  const TensorType type{model.element, joint(model.dims, b)};
  Tensor first = expanded(a, *model.function, type);
  return {std::move(first), expanded(b, *model.function, type)};
}

Tensor reduce(std::string_view op, const Tensor& x, int64_t axis, double start) {
  Dims kept = x.dims;
  kept.at(axis) = 1;
  Dims dropped = x.dims;
  dropped.erase(dropped.begin() + axis);
  const Tensor initial = scalar(*x.function, x.element, start);
  const std::string text = fmt::format("stablehlo.reduce({} init: {}) applies stablehlo.{} across dimensions = [{}]",
                                       x.name, initial.name, op, axis);
  return reshape(x.function->emit_typed({x.element, dropped}, text, {x, initial}), kept);
}

void append_free_dims(const Factor& factor, Dims& dims) {
  for (int64_t axis = 0; axis < std::ssize(factor.tensor.dims); ++axis) {
    if (axis != factor.summed_axis && std::ranges::count(factor.batch_axes, axis) == 0)
      dims.push_back(factor.tensor.dims[axis]);
  }
}

Tensor product(const Factor& a, const Factor& b, Element result) {
  Dims dims = a.batch_axes;
  for (int64_t& dim : dims) dim = a.tensor.dims.at(dim);
  append_free_dims(a, dims);
  append_free_dims(b, dims);
  // By default an f32 product takes one pass in bf16 on a TPU, and TF32 on a GPU.
  const std::string_view precision = a.tensor.element == Element::f32 ? "HIGHEST" : "DEFAULT";
  const std::string batches =
      a.batch_axes.empty() ? "" : fmt::format("batching_dims = {} x {}, ", a.batch_axes, b.batch_axes);
  const std::string text =
      fmt::format("stablehlo.dot_general {0}, {1}, {2}contracting_dims = [{3}] x [{4}], precision = [{5}, {5}]",
                  a.tensor.name, b.tensor.name, batches, a.summed_axis, b.summed_axis, precision);
  return a.tensor.function->emit_typed({result, dims}, text, {a.tensor, b.tensor});
}

}  // namespace

Tensor filled(Function& function, const TensorType& type, double value) {
  return stretched(scalar(function, type.element, value), type.dims);
}

Tensor literal(Function& function, const TensorType& type, std::span<const double> values) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const double value : values) texts.push_back(number_text(type.element, value));
  const TensorType flat{type.element, {std::ssize(values)}};
  return reshape(
      function.emit(flat, fmt::format("stablehlo.constant dense<[{}]> : {}", fmt::join(texts, ", "), flat.text())),
      type.dims);
}

Tensor iota(Function& function, const TensorType& type, int64_t axis) {
  return function.emit(type, fmt::format("stablehlo.iota dim = {} : {}", axis, type.text()));
}

Tensor convert(const Tensor& x, Element to) {
  return x.element == to ? x : x.function->emit_typed({to, x.dims}, "stablehlo.convert " + x.name, {x});
}

Tensor bitcast(const Tensor& x, Element to) {
  return x.function->emit_typed({to, x.dims}, "stablehlo.bitcast_convert " + x.name, {x});
}

Tensor reshape(const Tensor& x, const Dims& dims) {
  return x.dims == dims ? x : x.function->emit_typed({x.element, dims}, "stablehlo.reshape " + x.name, {x});
}

Tensor transpose(const Tensor& x, const Dims& order) {
  Dims dims = order;
  for (int64_t& dim : dims) dim = x.dims.at(dim);
  return x.function->emit_typed({x.element, dims}, fmt::format("stablehlo.transpose {}, dims = {}", x.name, order),
                                {x});
}

Tensor slice(const Tensor& x, int64_t axis, int64_t first, int64_t count) {
  Dims dims = x.dims;
  dims.at(axis) = count;
  if (dims == x.dims) return x;
  std::vector<std::string> ranges;
  ranges.reserve(dims.size());
  for (const int64_t dim : dims) ranges.push_back(fmt::format("0:{}", dim));
  ranges[axis] = fmt::format("{}:{}", first, first + count);
  return x.function->emit_typed({x.element, dims},
                                fmt::format("stablehlo.slice {} [{}]", x.name, fmt::join(ranges, ", ")), {x});
}

Tensor concatenate(const Tensors& parts, int64_t axis) {
  if (parts.size() == 1) return parts[0];
  TensorType whole{parts.at(0).element, parts[0].dims};
  whole.dims.at(axis) = 0;
  std::string operands;
  for (const Tensor& part : parts) {
    whole.dims[axis] += part.dims.at(axis);
    operands += part.name + ", ";
  }
  return parts[0].function->emit_typed(whole, fmt::format("stablehlo.concatenate {}dim = {}", operands, axis), parts);
}

Tensor paired(const Tensor& a, const Tensor& b, int64_t axis) {
  TensorType places{Element::i32, Dims(a.dims.size(), 1)};
  places.dims.at(axis) = 2;
  return select(iota(*a.function, places, axis) < 1, a, b);
}

Tensor for_slicing(const Tensor& x) {
  return x.function->products() == Products::stored ? select(is_finite(x), x, x + x) : x;
}

Tensor stretched(const Tensor& x, const Dims& dims) {
  if (x.dims == dims) return x;
  Dims axes(x.dims.size());
  std::iota(axes.begin(), axes.end(), 0);
  return x.function->emit_typed({x.element, dims},
                                fmt::format("stablehlo.broadcast_in_dim {}, dims = {}", x.name, axes), {x});
}

Tensor padded(const Tensor& x, int64_t axis, int64_t first, int64_t count) {
  const auto zeros = [&](int64_t size) {
    TensorType type{x.element, x.dims};
    type.dims.at(axis) = size;
    return filled(*x.function, type, 0);
  };
  const Tensor start = first == 0 ? x : concatenate(zeros(first), x, axis);
  return start.dims[axis] == count ? start : concatenate(start, zeros(count - start.dims[axis]), axis);
}

Tensor unary(std::string_view op, const Tensor& x) {
  return x.function->emit(x, fmt::format("stablehlo.{} {} : {}", op, x.name, x.text()));
}

Tensor binary(std::string_view op, const Term& a, const Term& b) {
  const auto [x, y] = alike(a, b);
  return x.function->emit(x, fmt::format("stablehlo.{} {}, {} : {}", op, x.name, y.name, x.text()));
}

Tensor compare(std::string_view direction, const Term& a, const Term& b) {
  const auto [x, y] = alike(a, b);
  return x.function->emit_typed({Element::boolean, x.dims},
                                fmt::format("stablehlo.compare {}, {}, {}", direction, x.name, y.name), {x, y});
}

Tensor select(const Tensor& condition, const Term& if_true, const Term& if_false) {
  Function& function = *condition.function;
  const Term& model = if_true.tensor ? if_true : if_false;
  const TensorType type{model.tensor ? model.tensor->element : Element::f32,
                        joint(joint(condition.dims, if_true), if_false)};
  const Tensor mask = stretched(condition, type.dims);
  const Tensor x = expanded(if_true, function, type);
  const Tensor y = expanded(if_false, function, type);
  return function.emit(
      type, fmt::format("stablehlo.select {}, {}, {} : {}, {}", mask.name, x.name, y.name, mask.text(), type.text()));
}

Tensor erf(const Tensor& x) { return x.function->emit(x, fmt::format("chlo.erf {0} : {1} -> {1}", x.name, x.text())); }

Tensor is_finite(const Tensor& x) {
  return x.function->emit_typed({Element::boolean, x.dims}, "stablehlo.is_finite " + x.name, {x});
}

Tensor sum(const Tensor& x, int64_t axis) { return reduce("add", x, axis, 0); }

Tensor largest(const Tensor& x, int64_t axis) {
  return reduce("maximum", x, axis, std::numeric_limits<float>::lowest());
}

std::string adding_region(Element element) {
  return fmt::format("({{ ^bb0(%a: {0}, %b: {0}): %sum = stablehlo.add %a, %b : {0} stablehlo.return %sum : {0} }})",
                     TensorType{element, {}}.text());
}

Tensor dot(Factor a, Factor b) {
  if (a.tensor.function->products() == Products::widened) {
    a.tensor = widened(a.tensor);
    b.tensor = widened(b.tensor);
  }
  return product(a, b, Element::f32);
}

Tensor narrow_dot(Factor a, Factor b) {
  Function& function = *a.tensor.function;
  const Element element = a.tensor.element;
  if (function.products() == Products::stored) return widened(product(a, b, element));
  Tensor exact = dot(std::move(a), std::move(b));
  return function.products() == Products::fused ? exact : rounded_like(exact, element);
}

Tensor rounded_like(const Tensor& x, Element to) {
  if (to == Element::f32) return x;
  Tensor normal = x.function->emit(x, fmt::format("stablehlo.reduce_precision {}, format = {} : {}", x.name,
                                                  to == Element::bf16 ? "e8m7" : "e5m10", x.text()));
  if (to == Element::bf16) return normal;
  // That flushes f16's subnormal values to zero.
  return select(unary("abs", x) < 0x1p-14, unary("round_nearest_even", x * 0x1p24) * 0x1p-24, normal);
}

}  // namespace tightfit::stablehlo
