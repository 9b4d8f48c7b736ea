// Says how a matrix of 4-bit weights lies in memory, and rounds weights to NF4 as bitsandbytes does.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include <vector>
#include "base/arithmetic.h"
#include "base/dtype.h"

namespace tightfit {

// The sixteen values, from -1 to 1, that a code can stand for.
enum class Levels : uint8_t { nf4, fp4 };
const std::array<float, 16>& values_of(Levels levels);

// bitsandbytes' usual count of weights that share a scale. Its blocks run on from one line of a matrix to the next.
inline constexpr int64_t kFourBitBlock = 64;

// Such a matrix is held as a plain one of 32-bit words, so it is sharded and streamed like any other. Each line has its
// codes, eight to a word from the lowest bits up, and then the bits of an f32 scale for each run of weights.
struct FourBits {
  static constexpr int64_t kCodesPerWord = 8;

  Levels levels = Levels::nf4;
  DType rounding = DType::f32;  // a weight is its level times its scale, rounded to this
  int64_t width = 0;            // weights in a line
  int64_t run = 0;              // it divides the width and a block, so that no run crosses the end of either

  static FourBits of_blocks(int64_t width, int64_t block = kFourBitBlock, Levels levels = Levels::nf4,
                            DType rounding = DType::f32);

  int64_t code_words() const { return divide_up(width, kCodesPerWord); }
  int64_t words() const { return code_words() + width / run; }
  bool operator==(const FourBits&) const = default;
};

// Some whole blocks of a matrix, in row-major order. Only the matrix's last block may be short.
struct CodedBlocks {
  int64_t first = 0;  // the number of the first weight in the matrix
  int64_t block = kFourBitBlock;
  std::vector<uint8_t> codes;  // one for each weight
  std::vector<float> scales;   // one for each block

  // Writes the lines from `first_line` on that `words` has room for. They must lie within these blocks.
  void write_lines(const FourBits& format, int64_t first_line, std::span<uint32_t> words) const;
  // Gives the matrix's weights `from`, `from + 1`, ... likewise.
  void widen(Levels levels, DType rounding, int64_t from, std::span<float> out) const;
};

// `weights` start at number `first` of their matrix, which is the start of a block.
CodedBlocks round_to_nf4(int64_t first, std::span<const float> weights);

// Gives the weights `first`, `first + 1`, ... of one line.
void widen_line(const FourBits& format, const uint32_t* line, int64_t first, std::span<float> out);

}  // namespace tightfit
