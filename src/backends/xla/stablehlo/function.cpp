#include "backends/xla/stablehlo/function.h"
#include "base/error.h"

#include <fmt/ranges.h>

#include <array>

namespace tightfit::stablehlo {
namespace {

template <class Range>
std::string types_of(const Range& tensors) {
  std::vector<std::string> types;
  types.reserve(tensors.size());
  for (const Tensor& tensor : tensors) types.push_back(tensor.text());
  return fmt::format("{}", fmt::join(types, ", "));
}

}  // namespace

Element element_of(DType dtype) {
  switch (dtype) {
    case DType::f32:
      return Element::f32;
    case DType::bf16:
      return Element::bf16;
    case DType::f16:
      return Element::f16;
    case DType::i32:
      return Element::i32;
    case DType::u32:
      return Element::u32;
    case DType::i16:
    case DType::i8:
      break;
  }
  fail("xla: has no tensors of {}.", name_of(dtype));
}

std::string TensorType::text() const {
  static constexpr std::array<std::string_view, 6> names = {"f32", "bf16", "f16", "i32", "ui32", "i1"};
  return fmt::format("tensor<{}{}{}>", fmt::join(dims, "x"), dims.empty() ? "" : "x",
                     names.at(static_cast<size_t>(element)));
}

Tensor Function::argument(const TensorType& type, int64_t aliased_result) {
  Tensor tensor{type, this, fmt::format("%arg{}", arguments_.size())};
  arguments_.push_back(fmt::format("{}: {}", tensor.name, type.text()));
  if (aliased_result >= 0) arguments_.back() += fmt::format(" {{tf.aliasing_output = {} : i32}}", aliased_result);
  in_memory_.emplace(tensor.name, tensor);
  return tensor;
}

Tensor Function::emit(const TensorType& result, std::string_view text) {
  Tensor tensor{result, this, fmt::format("%{}", values_++)};
  body_ += fmt::format("    {} = {}\n", tensor.name, text);
  return tensor;
}

Tensor Function::emit_typed(const TensorType& result, std::string_view text, const Tensors& operands) {
  return emit(result, fmt::format("{} : ({}) -> {}", text, types_of(operands), result.text()));
}

void Function::barrier(std::initializer_list<Tensor*> tensors) {
  Tensors before;
  std::vector<std::string> operands;
  std::vector<std::string> results;
  for (Tensor* tensor : tensors) {
    before.push_back(*tensor);
    operands.push_back(tensor->name);
    results.push_back(tensor->name = fmt::format("%{}", values_++));
  }
  body_ += fmt::format("    {0} = \"stablehlo.optimization_barrier\"({1}) : ({2}) -> ({2})\n", fmt::join(results, ", "),
                       fmt::join(operands, ", "), types_of(before));
}

Tensor Function::in_memory(const Tensor& x) {
  if (products_ != Products::stored) return x;
  const auto [stored, is_new] = in_memory_.try_emplace(x.name, x);
  if (is_new) barrier({&stored->second});
  return stored->second;
}

void Function::comment(std::string_view text) { body_ += fmt::format("    // {}\n", text); }

std::string Function::finish(const Tensors& results, int64_t replicas) const {
  std::vector<std::string> names;
  names.reserve(results.size());
  for (const Tensor& result : results) names.push_back(result.name);
  return fmt::format(
      "module @tightfit attributes {{mhlo.num_partitions = 1 : i32, mhlo.num_replicas = {0} : i32}} {{\n"
      "  func.func public @main({1}) -> ({2}) {{\n{3}    return {4} : {2}\n  }}\n}}\n",
      replicas, fmt::join(arguments_, ", "), types_of(results), body_, fmt::join(names, ", "));
}

}  // namespace tightfit::stablehlo
