// Passes over whole matrices, on all threads, that several ops share.
#pragma once

#include <span>

#include "backends/cpu/kernels/matrix.h"

namespace tightfit::cpu {

// The product of f32 matrices, each as it is ('N') or transposed ('T'), in place of `result` or added to it.
void sgemm(char left_order, const Matrix& left, char right_order, const Matrix& right, bool adds, const Matrix& result);

void fill_zeros(Matrix y);
// Copies, or converts between float types.
void copy(Matrix x, Matrix y);

// A sum over tokens is taken in two rounds: each block of this many lines gives one line of partial sums.
inline constexpr int64_t kLinesPerPartialSum = 32;
// Room in `scratch` for `columns` partial sums of each block of `x`.
Matrix partial_sums(const Matrix& x, int64_t columns, std::byte* scratch);
// Adds the sums of columns `first`, `first + 1`, ... of `partial` to the one line of `total`.
void add_partial_sums(Matrix partial, int64_t first, Matrix total);

// The spans of op inputs; see graph/ops/rows.h.
struct Span {
  int32_t first;
  int32_t count;
};
inline Span span_of(const Matrix& spans, int64_t row) {
  return {spans.line<int32_t>(row)[0], spans.line<int32_t>(row)[1]};
}
// Zeroes the lines of `y` that no span covers.
void zero_filler(const Matrix& spans, Matrix y);

}  // namespace tightfit::cpu
