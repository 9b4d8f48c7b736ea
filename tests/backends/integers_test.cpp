// Products of quantised factors, on each instruction set that this processor has.
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "backends/cpu/integers/products.h"
#include "backends/cpu/kernels/instruction_sets.h"
#include "base/random.h"

namespace tightfit::cpu {
namespace {

using Values = std::function<float(int64_t line, int64_t depth)>;

struct Sizes {
  int64_t left, right, depth;
};

// The layouts of a linear layer's products.
struct Form {
  DType dtype;
  Layout left, right;
  // Over the product of the lines' norms. Rounding moves each line by at most 14 parts in 32,767, or by 6 in 90.
  double worst_error() const { return dtype == DType::i16 ? 9e-4 : 0.14; }
};
constexpr std::array kForms = {Form{DType::i16, Layout::left_lines, Layout::packed_for_forward},
                               Form{DType::i16, Layout::left_lines, Layout::packed_for_backward},
                               Form{DType::i16, Layout::left_columns, Layout::right_columns},
                               Form{DType::i8, Layout::left_lines, Layout::packed_for_forward}};

class OwnFactor {
 public:
  OwnFactor(const Values& values, int64_t lines, int64_t depth, DType dtype, Layout layout) : layout_(layout) {
    const bool by_columns = Quantised({}, layout).has_columns();
    std::vector<float> floats(lines * depth);
    for (int64_t i = 0; i < lines; ++i) {
      for (int64_t k = 0; k < depth; ++k) floats[by_columns ? k * lines + i : i * depth + k] = values(i, k);
    }
    matrix_ = {nullptr, dtype, by_columns ? depth : lines, by_columns ? lines : depth};
    words_.assign(view().bytes() / sizeof(Word), -1);
    matrix_.data = reinterpret_cast<std::byte*>(words_.data());
    quantise({reinterpret_cast<std::byte*>(floats.data()), DType::f32, matrix_.height, matrix_.width}, view());
  }

  Quantised view() const { return {matrix_, layout_}; }

 private:
  Layout layout_;
  Matrix matrix_;
  std::vector<Word> words_;
};

// Without `vnni`, it is shared out among the threads as in a run.
std::vector<float> product_of(const Values& left, const Values& right, Sizes sizes, Form form,
                              std::optional<Vnni> vnni = {}) {
  const OwnFactor own_left(left, sizes.left, sizes.depth, form.dtype, form.left);
  const OwnFactor own_right(right, sizes.right, sizes.depth, form.dtype, form.right);
  const Quantised a = own_left.view();
  const Quantised b = own_right.view();
  std::vector<float> values(sizes.left * sizes.right, std::numeric_limits<float>::quiet_NaN());
  const Matrix result{reinterpret_cast<std::byte*>(values.data()), DType::f32, sizes.left, sizes.right};
  if (vnni) {
    kernel::multiply_part({&a, &b, 0, a.groups(), 0, b.groups(), nullptr, false, result}, *vnni);
  } else {
    multiply(a, b, nullptr, result);
  }
  return values;
}

// The largest, over the product of the two lines' norms.
double error_of(const Values& left, const Values& right, Sizes sizes, Form form) {
  const std::vector<float> got = product_of(left, right, sizes, form);
  double worst = 0;
  for (int64_t at = 0; at < std::ssize(got); ++at) {
    double sum = 0;
    double left_squares = 0;
    double right_squares = 0;
    for (int64_t k = 0; k < sizes.depth; ++k) {
      const double a = left(at / sizes.right, k);
      const double b = right(at % sizes.right, k);
      sum += a * b;
      left_squares += a * a;
      right_squares += b * b;
    }
    const double error = got[at] == sum ? 0 : std::abs(got[at] - sum) / std::sqrt(left_squares * right_squares);
    if (std::isnan(error)) return error;
    worst = std::max(worst, error);
  }
  return worst;
}

Values noise(uint32_t seed, float size = 1) {
  return [=](int64_t line, int64_t k) {
    const uint32_t bits = mix(Key{seed, 5}, static_cast<uint32_t>(line * 4099 + k));
    return size * (static_cast<float>(bits >> 8U) * 0x1p-23F - 1);
  };
}

void on_each_instruction_set(const std::function<void(Form)>& check) {
  const std::vector<std::string> names = kernel::instruction_sets();
  for (const std::string& name : names) {
    kernel::limit_instruction_set(name);
    for (const Form& form : kForms) {
      SCOPED_TRACE(name + ", form " + std::to_string(&form - kForms.data()));
      check(form);
    }
  }
  kernel::limit_instruction_set(names.front());
}

// These end inside a word, a vector, a group, a tile, a block, a pass and a task.
constexpr std::array<Sizes, 7> kSizes = {
    {{1, 1, 1}, {6, 64, 32}, {7, 83, 37}, {5, 17, 769}, {2, 3, 1667}, {199, 2, 9}, {2, 197, 130}}};

TEST(IntegerProducts, AreCloseToTheExactOnesAtAnySize) {
  on_each_instruction_set([](Form form) {
    for (const Sizes& sizes : kSizes) {
      // Rounding errors of noise mostly cancel, so they stay far below the worst case.
      EXPECT_LT(error_of(noise(1), noise(2), sizes, form), form.worst_error() / 10) << "depth " << sizes.depth;
    }
  });
}

// A line times itself or its negative gives the largest sum that its norm allows.
TEST(IntegerProducts, NeverOverflowOrSaturate) {
  const Values lines = [](int64_t line, int64_t k) {
    constexpr std::array<int64_t, 10> kCounts = {1, 2, 3, 4, 5, 31, 64, 127, 700, 768};
    const float sign = line % 2 == 0 ? 1 : -1;
    const int64_t count = kCounts.at(line / 2 % kCounts.size());
    // The second ten leave out the last two bytes of each word, so that one int16 sum has the whole norm.
    return k < count && (line < 20 || k % 4 < 2) ? sign : 0;
  };
  on_each_instruction_set([&](Form form) {
    for (const int64_t first : {0, 20}) {
      const Values some = [&](int64_t line, int64_t k) { return lines(first + line, k); };
      EXPECT_LT(error_of(some, some, {20, 20, 768}, form), form.worst_error());
    }
  });
}

// Equal elements all round the same way, which raises the norm most. The first four vary the scale.
TEST(IntegerProducts, LeaveRoomForRounding) {
  on_each_instruction_set([](Form form) {
    for (int step = 0; step < 24; ++step) {
      const Values line = [&](int64_t /*line*/, int64_t k) { return k < 4 ? 1 + static_cast<float>(step) / 8 : 1; };
      EXPECT_LT(error_of(line, line, {1, 1, 768}, form), form.worst_error());
    }
  });
}

TEST(IntegerProducts, TakeTinyAndHugeValues) {
  on_each_instruction_set([](Form form) {
    for (const auto& [left, right] :
         {std::pair{1e-30F, 1e30F}, {3e38F, 1e-25F}, {1e-25F, 3e38F}, {1e-14F, 1e-13F}, {1e17F, 1e18F}}) {
      EXPECT_LT(error_of(noise(1, left), noise(2, right), {2, 3, 150}, form), form.worst_error() / 10)
          << left << " x " << right;
    }
    for (const float nothing : {0.0F, 1e-42F, 2e-38F}) {
      EXPECT_EQ(product_of(noise(1, nothing), noise(2), {2, 3, 150}, form), std::vector(6, 0.0F));
      EXPECT_EQ(product_of(noise(1), noise(2, nothing), {2, 3, 150}, form), std::vector(6, 0.0F));
    }
  });
}

TEST(IntegerProducts, ANanOrAnInfinitySpoilsItsOwnLineAlone) {
  constexpr Sizes kSmall = {3, 3, 801};
  on_each_instruction_set([&](Form form) {
    for (const float bad : {std::numeric_limits<float>::quiet_NaN(), -std::numeric_limits<float>::infinity()}) {
      for (const int64_t place : {0, 2, 800}) {
        // Also where the rest of the line, and the other factor, are zeros.
        const Values clean = noise(1, place == 2 ? 0 : 1);
        const Values spoiled = [&](int64_t line, int64_t k) { return line == 1 && k == place ? bad : clean(line, k); };
        const std::vector<float> by_left = product_of(spoiled, clean, kSmall, form);
        const std::vector<float> by_right = product_of(clean, spoiled, kSmall, form);
        for (size_t at = 0; at < by_left.size(); ++at) {
          EXPECT_EQ(std::isfinite(by_left[at]), at / 3 != 1);
          EXPECT_EQ(std::isfinite(by_right[at]), at % 3 != 1);
        }
      }
    }
  });
}

TEST(IntegerProducts, ALinesResultDoesNotDependOnTheOthers) {
  const Values growing = [](int64_t line, int64_t k) {
    return noise(1)(line, k) * static_cast<float>(1 + line * line);
  };
  on_each_instruction_set([&](Form form) {
    const std::vector<float> all = product_of(growing, noise(2), {14, 70, 200}, form);
    for (const int64_t line : {0, 7, 13}) {
      const Values alone = [&](int64_t /*line*/, int64_t k) { return growing(line, k); };
      EXPECT_EQ(product_of(alone, noise(2), {1, 70, 200}, form),
                std::vector(all.begin() + line * 70, all.begin() + (line + 1) * 70));
    }
  });
}

TEST(IntegerProducts, AreTheSameBitForBitWithVnniAndWithWiderVectors) {
  const Processor& processor = this_processor();
  if (!processor.avx512 && !processor.vnni.with_avx2) GTEST_SKIP() << "this processor has neither AVX-512 nor VNNI";
  const std::vector<std::string> names = kernel::instruction_sets();
  for (const Form& form : kForms) {
    for (const Sizes& sizes : kSizes) {
      kernel::limit_instruction_set("AVX2");
      const std::vector<float> expected = product_of(noise(1), noise(2), sizes, form, Vnni{});
      for (const std::string& name : names) {
        if (!name.starts_with("AVX")) continue;
        kernel::limit_instruction_set(name);
        for (const Vnni vnni : {Vnni{}, processor.vnni})
          EXPECT_EQ(product_of(noise(1), noise(2), sizes, form, vnni), expected) << name << ", depth " << sizes.depth;
      }
    }
  }
  kernel::limit_instruction_set(names.front());
}

// The plan makes room for the fullest batch.
TEST(Quantised, FewerTokensNeverTakeMoreRoom) {
  for (const Layout layout : {Layout::left_lines, Layout::left_columns, Layout::right_columns}) {
    const auto bytes = [&](int64_t tokens) { return Quantised({nullptr, DType::i16, tokens, 50}, layout).bytes(); };
    for (int64_t tokens = 0; tokens < 50'000; ++tokens) ASSERT_LE(bytes(tokens), bytes(tokens + 1)) << tokens;
  }
}

TEST(Processors, Int16IsChosenWhereItsInstructionsAreFaster) {
  using enum Processor::Maker;
  EXPECT_TRUE(int16_is_faster({amd, 0x19, 0x01, true})) << "Zen 3";
  EXPECT_TRUE(int16_is_faster({intel, 6, 0x8e, true})) << "Kaby Lake";
  EXPECT_TRUE(int16_is_faster({intel, 6, 0x55, true, true, {.with_avx512 = true}})) << "Cascade Lake";
  EXPECT_TRUE(int16_is_faster({intel, 6, 0x9a, true, false, {.with_avx2 = true}})) << "Alder Lake";
  EXPECT_FALSE(int16_is_faster({amd, 0x17, 0x31, true})) << "Zen 2";
  EXPECT_FALSE(int16_is_faster({intel, 6, 0x4f, true})) << "Broadwell";
  EXPECT_FALSE(int16_is_faster({intel, 6, 0x55, true, true})) << "Skylake with AVX-512";
  EXPECT_FALSE(int16_is_faster({amd, 0x19, 0x01, false})) << "held below AVX2";
}

}  // namespace
}  // namespace tightfit::cpu
