// How a factor of an integer product lies in memory, and the single-threaded kernels that write and multiply it.
#pragma once

#include <algorithm>
#include <cstdint>

#include "backends/cpu/kernels/matrix.h"
#include "backends/cpu/processor.h"
#include "graph/type.h"

namespace tightfit::cpu {

// Two int16 or four int8 of neighbouring depths, which one lane of a multiply-add takes.
using Word = int32_t;
inline constexpr int64_t kCacheLineWords = 16;

// A product pairs each line of its left factor with each line of its right one, and sums over their depth. A factor's
// lines are the lines or the columns of a matrix, as its layout says.
//
// The depth is cut into blocks, and each line has a scale for each block. Lines lie in groups, which a tile of the
// product reads together. A group's block holds the scales, then for int8 weights their sums, and then the words.
class Quantised {
 public:
  static constexpr int64_t kLeftGroup = 6;
  static constexpr int64_t kRightGroup = 16;
  // A deeper block is rounded more coarsely, and a shallower one takes more time to scale.
  static constexpr int64_t kInt16Depth = 768;
  static constexpr int64_t kInt8Depth = 128;
  // A block has room for a multiple of this many words, so that whole vectors can be stored.
  static constexpr int64_t kWordUnit = 8;
  // Multiplying bytes takes one factor unsigned, so this is added to each int8 of a left factor.
  static constexpr int kInt8Offset = 128;

  // `matrix` has the sizes of the f32 matrix that this one stands for.
  Quantised(const Matrix& matrix, Layout layout)
      : data_(reinterpret_cast<Word*>(matrix.data)),
        is_int8_(matrix.dtype == DType::i8),
        is_left_(layout == Layout::left_lines || layout == Layout::left_columns),
        has_columns_(layout != Layout::left_lines && layout != Layout::packed_for_forward),
        lines_(has_columns_ ? matrix.width : matrix.height),
        depth_(has_columns_ ? matrix.height : matrix.width),
        blocks_(divide_up(depth_, is_int8_ ? kInt8Depth : kInt16Depth)),
        block_words_(round_up(divide_up(depth_, std::max<int64_t>(blocks_, 1) * per_word()), kWordUnit)) {}

  bool is_int8() const { return is_int8_; }
  bool is_left() const { return is_left_; }
  bool has_columns() const { return has_columns_; }
  int64_t group_size() const { return is_left_ ? kLeftGroup : kRightGroup; }
  int64_t groups() const { return divide_up(lines_, group_size()); }
  int64_t blocks() const { return blocks_; }
  int64_t block_depth() const { return block_words_ * per_word(); }
  int64_t depth_of(int64_t block) const { return std::min(block_depth(), depth_ - block * block_depth()); }
  // The count is even. Any depth that this adds holds zeros.
  int64_t words_of(int64_t block) const { return divide_up(depth_of(block), 2 * per_word()) * 2; }
  // It never falls as the matrix grows.
  size_t bytes() const { return static_cast<size_t>(groups() * blocks_ * block_stride()) * sizeof(Word); }

  float* scales(int64_t group, int64_t block) const { return reinterpret_cast<float*>(start(group, block)); }
  // Each holds two int16: the sum of the first two bytes of the line's words, and that of the last two.
  Word* sums(int64_t group, int64_t block) const { return start(group, block) + group_size(); }
  Word* words(int64_t group, int64_t block) const { return start(group, block) + heading() * group_size(); }
  // In words. A group's lines are interleaved, unless they are a left factor's and were contiguous in the matrix.
  int64_t line_stride() const { return is_left_ && !has_columns_ ? block_words_ : 1; }
  int64_t word_stride() const { return is_left_ && !has_columns_ ? 1 : group_size(); }
  int64_t block_stride() const { return (heading() + block_words_) * group_size(); }

 private:
  int64_t per_word() const { return is_int8_ ? 4 : 2; }
  int64_t heading() const { return is_int8_ && !is_left_ ? 2 : 1; }
  Word* start(int64_t group, int64_t block) const { return data_ + (group * blocks_ + block) * block_stride(); }

  Word* data_;
  bool is_int8_, is_left_, has_columns_;
  int64_t lines_, depth_, blocks_, block_words_;
};

namespace kernel {

// Fills one group of `to` from the lines of the f32 matrix `x`.
void quantise_lines(Matrix x, int64_t group, const Quantised& to);
// Fills one block of `to`, which is int16, from this many columns of `x`. They make whole groups on either side.
inline constexpr int64_t kQuantisedColumns = 192;
void quantise_columns(Matrix x, int64_t first_column, int64_t block, const Quantised& to);

// Some groups of each factor, whose products make a rectangle of the f32 result.
struct ProductPart {
  const Quantised* left;
  const Quantised* right;
  int64_t first_left, end_left;
  int64_t first_right, end_right;
  const float* bias;  // or null
  bool adds;          // to what the result holds
  Matrix result;
};
// The result is the same with and without VNNI.
void multiply_part(const ProductPart& part, Vnni vnni);

}  // namespace kernel
}  // namespace tightfit::cpu
