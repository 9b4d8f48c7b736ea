#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <vector>

#include "backends/cpu/kernels/four_bits.h"
#include "backends/cpu/kernels/instruction_sets.h"
#include "base/random.h"

namespace tightfit {
namespace {

constexpr int64_t kWidenedLines = 7;

// Its lines shrink until their weights are subnormal in f16.
CodedBlocks random_blocks(int64_t width) {
  std::vector<float> weights(kWidenedLines * width);
  fill_normal(Key{1, 2}, 0, 1, weights);
  for (int64_t i = 0; i < std::ssize(weights); ++i)
    weights[i] = std::ldexp(weights[i], static_cast<int>(-3 * (i / width)));
  return round_to_nf4(0, weights);
}

void expect_exact_widening(const FourBits& format) {
  const CodedBlocks blocks = random_blocks(format.width);
  std::vector<uint32_t> words(kWidenedLines * format.words());
  blocks.write_lines(format, 0, words);
  std::vector<float> expected(kWidenedLines * format.width);
  blocks.widen(format.levels, format.rounding, 0, expected);
  std::vector<float> got(expected.size());
  cpu::kernel::widen_four_bits(format,
                               {reinterpret_cast<std::byte*>(words.data()), DType::u32, kWidenedLines, format.words()},
                               0, {reinterpret_cast<std::byte*>(got.data()), DType::f32, kWidenedLines, format.width});
  EXPECT_EQ(got, expected) << format.width << ", " << name_of(format.rounding);
}

TEST(FourBitWeights, AreWidenedBitForBitOnEveryInstructionSet) {
  const auto instruction_sets = cpu::kernel::instruction_sets();
  for (const std::string& name : instruction_sets) {
    SCOPED_TRACE(name);
    cpu::kernel::limit_instruction_set(name);
    for (const int64_t width : {128, 72, 13}) {
      for (const DType rounding : {DType::f32, DType::bf16, DType::f16})
        expect_exact_widening(
            FourBits::of_blocks(width, kFourBitBlock, width == 72 ? Levels::fp4 : Levels::nf4, rounding));
    }
  }
  cpu::kernel::limit_instruction_set(instruction_sets.front());
}

TEST(FourBitWeights, KeepZerosAndDoNotHideANaN) {
  std::vector<float> weights(2 * kFourBitBlock);
  weights.back() = std::numeric_limits<float>::quiet_NaN();
  round_to_nf4(0, weights).widen(Levels::nf4, DType::f32, 0, weights);
  EXPECT_EQ(weights.front(), 0);
  EXPECT_TRUE(std::isnan(weights.back()));
}

}  // namespace
}  // namespace tightfit
