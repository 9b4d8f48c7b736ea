#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "base/arithmetic.h"
#include "base/dtype.h"

namespace tightfit {

// What a tensor's leading dimension counts.
enum class Extent : uint8_t { fixed, tokens, rows, masked };

// The sizes of one batch, filler included.
struct Extents {
  int64_t tokens = 0;
  int64_t rows = 0;
  // Where shapes are costly, the tokens are lines of this length, and no row crosses a line. 0 makes them one line.
  int64_t line_length = 0;

  bool operator==(const Extents&) const = default;
};

// Any but a plain matrix is opaque: its back end arranges it for one side of a matmul.
enum class Layout : uint8_t {
  plain,
  // A weight, for each of the two matmuls that read it.
  packed_for_forward,
  packed_for_backward,
  // A quantised activation or gradient. It is multiplied with a weight by its lines, and with the other by its columns.
  left_lines,
  left_columns,
  right_columns
};

constexpr bool is_packed_weight(Layout layout) {
  return layout == Layout::packed_for_forward || layout == Layout::packed_for_backward;
}

// Every tensor is a contiguous matrix, and only its height can vary between batches.
struct Type {
  DType dtype = DType::f32;
  Extent extent = Extent::fixed;
  int64_t fixed_height = 0;
  int64_t width = 1;
  Layout layout = Layout::plain;
  double mask_rate = 0;  // a row masks at most one token more than this share of them

  static Type fixed(DType dtype, int64_t height, int64_t width) { return {dtype, Extent::fixed, height, width}; }
  static Type per_token(DType dtype, int64_t width) { return {dtype, Extent::tokens, 0, width}; }
  static Type per_row(DType dtype, int64_t width) { return {dtype, Extent::rows, 0, width}; }
  static Type per_masked(DType dtype, int64_t width, double rate) {
    return {dtype, Extent::masked, 0, width, Layout::plain, rate};
  }

  // The same height, with other columns.
  Type with(DType new_dtype, int64_t new_width) const {
    return {new_dtype, extent, fixed_height, new_width, Layout::plain, mask_rate};
  }

  int64_t height(Extents extents) const {
    if (extent == Extent::fixed) return fixed_height;
    if (extent != Extent::masked) return extent == Extent::tokens ? extents.tokens : extents.rows;
    // A bound that follows from the batch's shape, so that masks add no shape to compile for.
    const auto share = static_cast<int64_t>(mask_rate * static_cast<double>(extents.tokens));
    return std::min(extents.tokens, round_up(share + 1 + extents.rows, 8));
  }
  int64_t elements(Extents extents) const { return height(extents) * width; }
  size_t plain_bytes(Extents extents) const { return static_cast<size_t>(elements(extents)) * size_of(dtype); }
  bool operator==(const Type&) const = default;
};

std::string to_string(const Type& type);

}  // namespace tightfit
