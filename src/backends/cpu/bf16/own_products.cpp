#include "backends/cpu/bf16/own_products.h"

#include <algorithm>

#include "backends/cpu/parallel.h"

namespace tightfit::cpu {
namespace {

using kernel::kStripColumns;

// Of a weight's gradient. A strip of this depth takes a quarter of a Zen 4's second cache.
constexpr int64_t kTokensAtOnce = 2048;

// A thread's scratch is a cache line that says which strip it holds, and then that strip.
class HeldStrips {
 public:
  HeldStrips(int64_t depth, std::byte* scratch, int threads)
      : memory_{scratch, DType::f32, threads, kHeadingWords + kernel::strip_words(depth)} {}

  size_t bytes() const { return memory_.bytes(); }
  int32_t& first_column(int thread) const { return *memory_.line<int32_t>(thread); }
  float* words(int thread) const { return memory_.line<float>(thread) + kHeadingWords; }

 private:
  static constexpr int64_t kHeadingWords = 16;
  Matrix memory_;
};

// An odd count of cache lines, so that a tile's lines fall in different sets of the cache.
Matrix room_to_transpose(const Matrix& dy, std::byte* scratch) {
  constexpr int64_t kUnit = kernel::kStripDepthUnit;
  return {scratch, DType::bf16, round_up(dy.width, kStripColumns), round_up(dy.height, 2 * kUnit) + kUnit};
}

}  // namespace

size_t product_scratch_bytes(int64_t depth, int threads) { return HeldStrips(depth, nullptr, threads).bytes(); }

void multiply(const Bf16Product& product, std::span<std::byte> scratch, int threads) {
  constexpr int64_t kTaskLines = 8 * kernel::kStripTileLines;
  const HeldStrips held(product.depth(), scratch.data(), threads);
  for (int thread = 0; thread < threads; ++thread) held.first_column(thread) = -1;
  const int64_t down = divide_up(product.result.height, kTaskLines);
  parallel_for(
      down * divide_up(product.result.width, kStripColumns),
      [&](int64_t task, int thread) {
        const auto column = static_cast<int32_t>(task / down * kStripColumns);
        const int64_t line = task % down * kTaskLines;
        if (held.first_column(thread) != column) kernel::arrange_strip(product, column, held.words(thread));
        held.first_column(thread) = column;
        kernel::multiply_strip(product, column, line, std::min(line + kTaskLines, product.result.height),
                               held.words(thread));
      },
      Tasks::sharing);
}

size_t weight_grad_scratch_bytes(const Matrix& dy, int threads) {
  const Matrix some = dy.lines(0, std::min(dy.height, kTokensAtOnce));
  return room_to_transpose(some, nullptr).bytes() + product_scratch_bytes(some.height, threads);
}

void add_weight_grad(const Matrix& dy, const Matrix& x, const Matrix& total, std::span<std::byte> scratch,
                     int threads) {
  for (int64_t first = 0; first < dy.height; first += kTokensAtOnce) {
    const Matrix some = dy.lines(first, std::min(kTokensAtOnce, dy.height - first));
    const Matrix left = room_to_transpose(some, scratch.data());
    parallel_ranges(dy.width, kStripColumns,
                    [&](int64_t column, int64_t /*count*/) { kernel::transpose_strip(some, column, left); });
    multiply({.left = left, .right = x.lines(first, some.height), .adds = true, .result = total},
             scratch.subspan(left.bytes()), threads);
  }
}

}  // namespace tightfit::cpu
