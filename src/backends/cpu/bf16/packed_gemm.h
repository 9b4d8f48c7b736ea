#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "backends/cpu/kernels/matrix.h"
#include "graph/type.h"

namespace tightfit::cpu {

// One of a linear layer's products, for a weight of [outputs, inputs].
struct Product {
  enum class Kind : uint8_t {
    forward,      // x weight' + bias
    forward_sum,  // x weight'
    input_grad,   // dy weight
    weight_grad,  // dy' x
  };
  Kind kind;
  int64_t lines;
  int64_t outputs;
  int64_t inputs;
  bool adds;  // a bias in `forward`; else what the result already holds
  auto operator<=>(const Product&) const = default;
};

// bf16 matmuls where our own cannot run, as oneDNN primitives that are made for fixed shapes and cached. On a processor
// without bf16 the same primitives run in f32, on operands that are widened in scratch.
class PackedGemm {
 public:
  PackedGemm();
  PackedGemm(const PackedGemm&) = delete;
  PackedGemm& operator=(const PackedGemm&) = delete;
  ~PackedGemm();

  // Frees the code of every matmul made so far.
  void clear();

  size_t packed_bytes(const Type& type);
  // Each `prepare` makes what the call of the same shape needs, and gives its scratch bytes.
  size_t prepare_pack(const Matrix& weight, Layout layout);
  void pack(Matrix weight, Layout layout, std::byte* packed, std::span<std::byte> scratch);
  size_t prepare(const Product& product);
  // oneDNN's name for the code that it chose.
  std::string implementation(const Product& product);
  void multiply(const Product& product, Matrix left, Matrix right, const float* bias, Matrix result,
                std::span<std::byte> scratch);

 private:
  struct Cache;
  std::unique_ptr<Cache> cache_;
};

}  // namespace tightfit::cpu
