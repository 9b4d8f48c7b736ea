// The single-threaded kernels of our own bf16 products. A result is computed a strip of columns at a time. That strip
// of the right factor is first rounded and arranged in scratch, where it stays in the second cache for all the lines.
#pragma once

#include <cstdint>

#include "backends/cpu/kernels/matrix.h"

namespace tightfit::cpu {

// result = left right, plus the bias or what the result holds. The sums are f32.
struct Bf16Product {
  Matrix left;   // bf16; its lines may be longer than the depth
  Matrix right;  // f32 or bf16
  bool right_is_transposed = false;
  const float* bias = nullptr;
  bool adds = false;
  Matrix result;  // f32 or bf16

  int64_t depth() const { return right_is_transposed ? right.width : right.height; }
};

namespace kernel {

inline constexpr int64_t kStripColumns = 64;
inline constexpr int64_t kStripTileLines = 6;
// Transposing goes in squares of 16 words, each of which holds two bf16 of neighbouring depths.
inline constexpr int64_t kStripDepthUnit = 32;

inline int64_t strip_words(int64_t depth) { return round_up(depth, kStripDepthUnit) / 2 * kStripColumns; }

// Whether the instruction set in use has bf16 dot products. Without them, the other kernels here must not be called.
bool multiplies_pairs();

// `strip` has `strip_words` of the depth.
void arrange_strip(const Bf16Product& product, int64_t first_column, float* strip);
// Some lines of the strip's columns. Its last lines also fetch what the next strip is made from.
void multiply_strip(const Bf16Product& product, int64_t first_column, int64_t first_line, int64_t end_line,
                    const float* strip);

// Writes a strip of x's columns as the same lines of `to`. Both are bf16, and `to` is padded to whole strips in its
// height and to the depth's unit in its width.
void transpose_strip(Matrix x, int64_t first_column, Matrix to);

}  // namespace kernel
}  // namespace tightfit::cpu
