#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "backends/cpu/kernels/kernels.h"

namespace tightfit::cpu::kernel {
namespace {

// Small whole numbers, so that every sum is exact.
std::vector<uint16_t> numbers(int64_t count, int64_t period) {
  std::vector<uint16_t> values(count);
  for (int64_t i = 0; i < count; ++i) values[i] = float_to_bf16(static_cast<float>(i * i % period - 3));
  return values;
}

template <class T>
Matrix view(std::vector<T>& values, DType dtype, int64_t width) {
  return {reinterpret_cast<std::byte*>(values.data()), dtype, std::ssize(values) / width, width};
}

TEST(WeightGrad, AddsAnOddCountOfLinesInSeveralRunsToItsTileAlone) {
  if (!multiplies_pairs()) GTEST_SKIP() << "this processor has no bf16 dot product";
  constexpr int64_t kLines = 4 * WeightTile::kPairs + 7;
  constexpr int64_t kOutputs = WeightTile::kOutputs + 32;
  constexpr int64_t kInputs = WeightTile::kInputs + 64;
  std::vector<uint16_t> dy = numbers(kLines * kOutputs, 11);
  std::vector<uint16_t> x = numbers(kLines * kInputs, 13);
  std::vector<float> total(kOutputs * kInputs, 1);
  std::vector<float> scratch(WeightTile::kScratchFloats);
  add_weight_grad({view(dy, DType::bf16, kOutputs), view(x, DType::bf16, kInputs), view(total, DType::f32, kInputs), 0,
                   WeightTile::kInputs, scratch.data()});

  for (int64_t output = 0; output < kOutputs; ++output) {
    for (int64_t input = 0; input < kInputs; ++input) {
      const bool is_in_tile = output < WeightTile::kOutputs && input >= WeightTile::kInputs;
      float expected = 1;
      for (int64_t line = 0; is_in_tile && line < kLines; ++line)
        expected += bf16_to_float(dy[line * kOutputs + output]) * bf16_to_float(x[line * kInputs + input]);
      ASSERT_EQ(total[output * kInputs + input], expected) << output << ", " << input;
    }
  }
}

}  // namespace
}  // namespace tightfit::cpu::kernel
