#if defined(TIGHTFIT_TRANSPOSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TIGHTFIT_TRANSPOSE_INL_H
#undef TIGHTFIT_TRANSPOSE_INL_H
#else
#define TIGHTFIT_TRANSPOSE_INL_H
#endif

#include <array>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {

using Square = std::array<Floats, kLanes>;

// Interleaving the two halves of the lines, log2(kLanes) times over, transposes them.
HWY_INLINE void store_transposed(Square lines, float* to, int64_t to_stride) {
#if HWY_TARGET != HWY_SCALAR
  HWY_UNROLL(4)
  for (int64_t round = 1; round < kLanes; round *= 2) {
    Square mixed_lines;
    HWY_UNROLL(8)
    for (int64_t i = 0; i < kLanes / 2; ++i) {
      mixed_lines[2 * i] = hn::InterleaveWholeLower(kFloats, lines[i], lines[i + kLanes / 2]);
      mixed_lines[2 * i + 1] = hn::InterleaveWholeUpper(kFloats, lines[i], lines[i + kLanes / 2]);
    }
    HWY_UNROLL(16)
    for (int64_t i = 0; i < kLanes; ++i) lines[i] = mixed_lines[i];
  }
#endif
  HWY_UNROLL(16)
  for (int64_t i = 0; i < kLanes; ++i) store(lines[i], to + i * to_stride, Whole{});
}

// to[column][line] = from[line][column]
HWY_INLINE void transpose(const float* from, int64_t from_stride, int64_t lines, int64_t columns, float* to,
                          int64_t to_stride) {
  const int64_t whole_lines = lines / kLanes * kLanes;
  const int64_t whole_columns = columns / kLanes * kLanes;
  for (int64_t line = 0; line < whole_lines; line += kLanes) {
    for (int64_t column = 0; column < whole_columns; column += kLanes) {
      Square square;
      HWY_UNROLL(16)
      for (int64_t i = 0; i < kLanes; ++i) square[i] = load(from + (line + i) * from_stride + column, Whole{});
      store_transposed(square, to + column * to_stride + line, to_stride);
    }
  }
  for (int64_t line = 0; line < lines; ++line) {
    for (int64_t column = line < whole_lines ? whole_columns : 0; column < columns; ++column)
      to[column * to_stride + line] = from[line * from_stride + column];
  }
}

}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
