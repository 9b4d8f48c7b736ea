#include "base/four_bits.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace tightfit {
namespace {

// Quantiles of the normal distribution, from the QLoRA paper.
constexpr std::array<float, 16> kNf4Values = {-1.0F,
                                              -0.6961928009986877F,
                                              -0.5250730514526367F,
                                              -0.39491748809814453F,
                                              -0.28444138169288635F,
                                              -0.18477343022823334F,
                                              -0.09105003625154495F,
                                              0.0F,
                                              0.07958029955625534F,
                                              0.16093020141124725F,
                                              0.24611230194568634F,
                                              0.33791524171829224F,
                                              0.44070982933044434F,
                                              0.5626170039176941F,
                                              0.7229568362236023F,
                                              1.0F};

// The highest bit is the sign.
constexpr std::array<float, 16> kFp4Values = [] {
  constexpr std::array<float, 8> kTwelfths = {0, 0.0625F, 8, 12, 4, 6, 2, 3};
  std::array<float, 16> values{};
  for (size_t code = 1; code < kTwelfths.size(); ++code) {
    values.at(code) = kTwelfths.at(code) / 12;
    values.at(code + kTwelfths.size()) = -values.at(code);
  }
  return values;
}();

float weight_of(float level, float scale, DType rounding) {
  const float exact = level * scale;
  if (rounding == DType::bf16) return bf16_to_float(float_to_bf16(exact));
  return rounding == DType::f16 ? f16_to_float(float_to_f16(exact)) : exact;
}

// The loops have a fixed length, so that the compiler makes vectors of them. A weight that is not finite gives the
// block a scale that is not, so it is not lost.
float round_block(const std::array<float, kFourBitBlock>& weights, std::array<uint8_t, kFourBitBlock>& codes) {
  constexpr float kLeastScale = 1e-38F;
  int32_t largest = 0;
  for (const float weight : weights) largest = std::max(largest, std::bit_cast<int32_t>(std::fabs(weight)));
  const auto scale = std::bit_cast<float>(largest);
  const float factor = 1 / std::max(scale, kLeastScale);
  for (size_t i = 0; i < weights.size(); ++i) {
    int32_t code = 0;
#pragma GCC unroll 15
    for (size_t level = 1; level < kNf4Values.size(); ++level)
      code += weights[i] * factor > (kNf4Values[level - 1] + kNf4Values[level]) / 2 ? 1 : 0;
    codes[i] = static_cast<uint8_t>(code);
  }
  return scale;
}

}  // namespace

const std::array<float, 16>& values_of(Levels levels) { return levels == Levels::nf4 ? kNf4Values : kFp4Values; }

FourBits FourBits::of_blocks(int64_t width, int64_t block, Levels levels, DType rounding) {
  return {levels, rounding, width, std::gcd(width, std::min(block, kFourBitBlock))};
}

void CodedBlocks::write_lines(const FourBits& format, int64_t first_line, std::span<uint32_t> words) const {
  for (int64_t start = first_line * format.width - first; !words.empty(); start += format.width) {
    for (int64_t word = 0; word < format.code_words(); ++word) {
      const int64_t column = word * FourBits::kCodesPerWord;
      uint32_t bits = 0;
      for (int64_t i = std::min(FourBits::kCodesPerWord, format.width - column); i-- > 0;)
        bits = bits << 4U | codes[start + column + i];
      words[word] = bits;
    }
    for (int64_t run = 0; run < format.width / format.run; ++run)
      words[format.code_words() + run] = std::bit_cast<uint32_t>(scales[(start + run * format.run) / block]);
    words = words.subspan(format.words());
  }
}

void CodedBlocks::widen(Levels levels, DType rounding, int64_t from, std::span<float> out) const {
  const std::array<float, 16>& values = values_of(levels);
  for (int64_t done = 0; done < std::ssize(out);) {
    const int64_t number = (from - first + done) / block;
    std::array<float, 16> weights{};
    for (size_t code = 0; code < values.size(); ++code)
      weights[code] = weight_of(values[code], scales[number], rounding);
    const int64_t end = std::min(std::ssize(out), (number + 1) * block - (from - first));
    for (; done < end; ++done) out[done] = weights[codes[from - first + done]];
  }
}

CodedBlocks round_to_nf4(int64_t first, std::span<const float> weights) {
  CodedBlocks blocks{.first = first};
  blocks.codes.reserve(weights.size());
  std::array<uint8_t, kFourBitBlock> codes{};
  for (size_t start = 0; start < weights.size(); start += kFourBitBlock) {
    const size_t count = std::min<size_t>(kFourBitBlock, weights.size() - start);
    std::array<float, kFourBitBlock> own{};
    std::ranges::copy(weights.subspan(start, count), own.begin());
    blocks.scales.push_back(round_block(own, codes));
    blocks.codes.insert(blocks.codes.end(), codes.begin(), codes.begin() + count);
  }
  return blocks;
}

void widen_line(const FourBits& format, const uint32_t* line, int64_t first, std::span<float> out) {
  for (int64_t column = first; column < first + std::ssize(out); ++column) {
    const uint32_t code = line[column / FourBits::kCodesPerWord] >> (4 * (column % FourBits::kCodesPerWord)) & 15U;
    const auto scale = std::bit_cast<float>(line[format.code_words() + column / format.run]);
    out[column - first] = weight_of(values_of(format.levels)[code], scale, format.rounding);
  }
}

}  // namespace tightfit
