// bf16 products by our own kernels, on all threads. They take any shape, and read a weight as it is stored. No result
// depends on the number of threads, and no line's on the other lines.
#pragma once

#include <cstddef>
#include <span>

#include "backends/cpu/bf16/strips.h"

namespace tightfit::cpu {

// Whether this processor has the instructions for them. On any other, bf16 goes through `PackedGemm`.
inline bool has_own_bf16_products() { return kernel::multiplies_pairs(); }

// `threads` is the current `ThreadCount`. No call needs more scratch than one with larger operands.
size_t product_scratch_bytes(int64_t depth, int threads);
void multiply(const Bf16Product& product, std::span<std::byte> scratch, int threads);

size_t weight_grad_scratch_bytes(const Matrix& dy, int threads);
// total += dy' x
void add_weight_grad(const Matrix& dy, const Matrix& x, const Matrix& total, std::span<std::byte> scratch, int threads);

}  // namespace tightfit::cpu
