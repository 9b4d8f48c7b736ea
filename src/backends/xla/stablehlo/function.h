// Writes a StableHLO function as text. Text carries no promise of compatibility, so only old and common ops are used.
#pragma once

#include <cstdint>
#include <initializer_list>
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

class Function;

// A value in a function under construction.
struct Tensor : TensorType {
  Function* function = nullptr;
  std::string name;
};

using Tensors = std::vector<Tensor>;

class Function {
 public:
  explicit Function(bool widens_products) : widens_products_(widens_products) {}

  // Whether 16-bit factors are converted to f32 before they are multiplied.
  bool widens_products() const { return widens_products_; }
  // `aliased_result` takes over the argument's memory; -1 for none.
  Tensor argument(const TensorType& type, int64_t aliased_result);
  // Appends "%result = `text`".
  Tensor emit(const TensorType& result, std::string_view text);
  // Appends "%result = `text` : (the operands' types) -> the result's".
  Tensor emit_typed(const TensorType& result, std::string_view text, std::initializer_list<Tensor> operands);
  // Replaces each tensor by one that the compiler may use only when all of them have been computed.
  void barrier(std::initializer_list<Tensor*> tensors);
  void comment(std::string_view text);
  // The whole module, of which `replicas` copies run.
  std::string finish(const Tensors& results, int64_t replicas) const;

 private:
  bool widens_products_;
  std::vector<std::string> arguments_;
  std::string body_;
  int64_t values_ = 0;
};

}  // namespace tightfit::stablehlo
