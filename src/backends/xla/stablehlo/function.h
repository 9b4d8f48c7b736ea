// Writes a StableHLO function as text. Text carries no promise of compatibility, so only old and common ops are used.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/dtype.h"

namespace tightfit::stablehlo {

enum class Element : uint8_t { f32, bf16, f16, i32, u32, boolean };
Element element_of(DType dtype);

using Dims = std::vector<int64_t>;

struct TensorType {
  Element element = Element::f32;
  Dims dims;

  std::string text() const;
};

// How a device takes the product of 16-bit matrices.
enum class Products : uint8_t {
  fused,   // with what follows, so that an f32 result costs nothing
  stored,  // by a library that writes the result to memory, so that a 16-bit one halves the traffic
  // Rounded like a stored one, but taken in f32. XLA's CPU plugin compiles a 16-bit product with an f32 result, and at
  // some sizes then cannot run it.
  widened
};

class Function;

// A value in a function under construction.
struct Tensor : TensorType {
  Function* function = nullptr;
  std::string name;
};

using Tensors = std::vector<Tensor>;

class Function {
 public:
  explicit Function(Products products) : products_(products) {}

  Products products() const { return products_; }
  // `aliased_result` takes over the argument's memory; -1 for none.
  Tensor argument(const TensorType& type, int64_t aliased_result);
  // Appends "%result = `text`".
  Tensor emit(const TensorType& result, std::string_view text);
  // Appends "%result = `text` : (the operands' types) -> the result's".
  Tensor emit_typed(const TensorType& result, std::string_view text, const Tensors& operands);
  // Replaces each tensor by one that the compiler may use only when all of them have been computed.
  void barrier(std::initializer_list<Tensor*> tensors);
  // On a GPU, has the tensor written to memory as it is, and the compiler look no further back. Elsewhere it is `x`.
  Tensor in_memory(const Tensor& x);
  void comment(std::string_view text);
  // The whole module, of which `replicas` copies run.
  std::string finish(const Tensors& results, int64_t replicas) const;

 private:
  Products products_;
  std::vector<std::string> arguments_;
  std::map<std::string, Tensor> in_memory_;  // by the name that it had
  std::string body_;
  int64_t values_ = 0;
};

}  // namespace tightfit::stablehlo
