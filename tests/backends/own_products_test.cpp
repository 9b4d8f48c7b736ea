#include "backends/cpu/bf16/own_products.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "backends/cpu/parallel.h"
#include "backends/cpu/passes.h"

namespace tightfit::cpu {
namespace {

// A matrix with no room around it, so that the sanitizers see any stray access.
class Held {
 public:
  Held(DType dtype, int64_t height, int64_t width)
      : bytes_(height * width * size_of(dtype)), dtype_(dtype), height_(height), width_(width) {}

  // Small whole numbers, so that every sum in f32 is exact.
  static Held of_numbers(DType dtype, int64_t height, int64_t width, int64_t period) {
    Held held(DType::f32, height, width);
    for (int64_t i = 0; i < height * width; ++i)
      held.matrix().line<float>(0)[i] = static_cast<float>(i * i % period - 3);
    return held.as(dtype);
  }

  Matrix matrix() { return {bytes_.data(), dtype_, height_, width_}; }
  Held as(DType dtype) {
    Held other(dtype, height_, width_);
    copy(matrix(), other.matrix());
    return other;
  }
  std::vector<float> floats() {
    Held wide = as(DType::f32);
    return {wide.matrix().line<float>(0), wide.matrix().line<float>(height_)};
  }

 private:
  std::vector<std::byte> bytes_;
  DType dtype_;
  int64_t height_, width_;
};

// All ones is a NaN.
std::vector<std::byte> dirty_scratch(size_t bytes) { return {bytes, std::byte{0xff}}; }

struct Shape {
  int64_t lines, depth, columns;
};
// Each width of tile, whole and cut; depths that are odd, end inside a unit or take two turns; and several strips and
// tasks.
const std::vector<Shape> kShapes = {{1, 1, 1},     {6, 32, 16},    {7, 37, 17}, {13, 64, 32}, {5, 2, 33},  {50, 65, 64},
                                    {97, 226, 83}, {211, 33, 200}, {0, 8, 8},   {3, 0, 5},    {7, 2100, 9}};

class OwnProducts : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_own_bf16_products()) GTEST_SKIP() << "this processor has no bf16 dot product that we use";
  }
};

void expect_exact_product(Shape shape, DType weight_type, bool is_transposed, bool adds, int threads) {
  const auto [lines, depth, columns] = shape;
  Held left = Held::of_numbers(DType::bf16, lines, depth, 11);
  Held right = is_transposed ? Held::of_numbers(weight_type, columns, depth, 13)
                             : Held::of_numbers(weight_type, depth, columns, 13);
  Held result = Held::of_numbers(DType::bf16, lines, columns, 7);
  const std::vector<float> bias = Held::of_numbers(DType::f32, 1, columns, 5).floats();
  const std::vector<float> a = left.floats();
  const std::vector<float> b = right.floats();
  std::vector<float> expected = result.floats();
  for (int64_t i = 0; i < lines * columns; ++i) {
    const int64_t column = i % columns;
    float sum = adds ? expected[i] : bias[column];
    for (int64_t k = 0; k < depth; ++k)
      sum += a[i / columns * depth + k] * b[is_transposed ? column * depth + k : k * columns + column];
    expected[i] = bf16_to_float(float_to_bf16(sum));
  }

  const ThreadCount count(threads);
  std::vector<std::byte> scratch = dirty_scratch(product_scratch_bytes(depth, threads));
  multiply({left.matrix(), right.matrix(), is_transposed, adds ? nullptr : bias.data(), adds, result.matrix()}, scratch,
           threads);
  EXPECT_EQ(result.floats(), expected) << lines << " x " << depth << " x " << columns;
}

TEST_F(OwnProducts, AreExactInEveryShapeFromEitherTypeOfWeight) {
  for (const Shape& shape : kShapes) {
    for (const bool is_transposed : {false, true}) {
      expect_exact_product(shape, DType::f32, is_transposed, is_transposed, 1);
      expect_exact_product(shape, DType::bf16, is_transposed, !is_transposed, 3);
    }
  }
}

TEST_F(OwnProducts, AddAWeightsExactGradient) {
  constexpr int kThreads = 3;
  const ThreadCount count(kThreads);
  for (const auto& [outputs, tokens, inputs] : kShapes) {
    Held dy = Held::of_numbers(DType::bf16, tokens, outputs, 11);
    Held x = Held::of_numbers(DType::bf16, tokens, inputs, 13);
    Held total = Held::of_numbers(DType::f32, outputs, inputs, 7);
    const std::vector<float> a = dy.floats();
    const std::vector<float> b = x.floats();
    std::vector<float> expected = total.floats();
    for (int64_t i = 0; i < outputs * inputs; ++i) {
      for (int64_t k = 0; k < tokens; ++k) expected[i] += a[k * outputs + i / inputs] * b[k * inputs + i % inputs];
    }
    std::vector<std::byte> scratch = dirty_scratch(weight_grad_scratch_bytes(dy.matrix(), kThreads));
    add_weight_grad(dy.matrix(), x.matrix(), total.matrix(), scratch, kThreads);
    EXPECT_EQ(total.floats(), expected) << outputs << " x " << tokens << " x " << inputs;
  }
}

// An odd line's last word would otherwise hold the next line's first element.
TEST_F(OwnProducts, KeepANaNToItsOwnLine) {
  Held left = Held::of_numbers(DType::bf16, 3, 5, 11);
  *left.matrix().line<uint16_t>(1) = float_to_bf16(std::numeric_limits<float>::quiet_NaN());
  Held right = Held::of_numbers(DType::f32, 5, 2, 13);
  Held result(DType::bf16, 3, 2);
  const ThreadCount count(1);
  std::vector<std::byte> scratch = dirty_scratch(product_scratch_bytes(5, 1));
  multiply({.left = left.matrix(), .right = right.matrix(), .result = result.matrix()}, scratch, 1);
  const std::vector<float> values = result.floats();
  for (size_t i = 0; i < values.size(); ++i) EXPECT_EQ(std::isnan(values[i]), i / 2 == 1) << i;
}

}  // namespace
}  // namespace tightfit::cpu
