#include "backends/cpu/bf16/strips.h"

#include <algorithm>
#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/bf16/strips.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/panels-inl.h"
#include "backends/cpu/kernels/transpose-inl.h"
#include "base/error.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {
namespace {

#if HWY_NATIVE_DOT_BF16
bool multiplies_pairs() { return true; }

static_assert(kLanes == 16);
constexpr int64_t kCacheLineBytes = 64;

HWY_INLINE void fetch(const void* first, int64_t bytes = kCacheLineBytes) {
  for (int64_t at = 0; at < bytes; at += kCacheLineBytes)
    __builtin_prefetch(static_cast<const std::byte*>(first) + at, 0, /*to the second cache*/ 2);
}

// Calls `visit(column, words)` with each vector of words that two lines make. A missing line or column is zeros.
template <class T, class Visit>
HWY_INLINE void each_paired_vector(const Matrix& x, int64_t line, int64_t first_column, Visit visit) {
  // The processor does not foresee runs as short as these.
  constexpr int64_t kLinesAhead = 16;
  if (line + kLinesAhead + 2 <= x.height) {
    for (const int64_t i : {0, 1}) fetch(x.line<T>(line + kLinesAhead + i) + first_column, kStripColumns * sizeof(T));
  }
  for (int64_t column = 0; column < kStripColumns; column += 2 * kLanes) {
    const auto of_line = [&](int64_t i) HWY_ATTR {
      const int64_t count = i < x.height ? x.width - first_column - column : 0;
      return count > 0 ? load_pairs(x.line<T>(i) + first_column + column, count) : all(0);
    };
    const auto [first, second] = pair_up_lines(of_line(line), of_line(line + 1));
    visit(column, first);
    visit(column + kLanes, second);
  }
}

template <class T>
HWY_INLINE void arrange_transposed(const Matrix& x, int64_t first_line, float* strip) {
  for (int64_t line = first_line; line < std::min(first_line + kStripColumns, x.height); line += kLanes) {
    for (int64_t depth = 0; depth < x.width; depth += kStripDepthUnit) {
      Square words;
      HWY_UNROLL(16)
      for (int64_t i = 0; i < kLanes; ++i)
        words[i] = load_pairs(x.line<T>(std::min(line + i, x.height - 1)) + depth, x.width - depth);
      if (line + 2 * kLanes <= x.height)
        fetch(x.line<T>(line + kLanes) + depth * kLanes, kStripDepthUnit * kLanes * sizeof(T));
      store_transposed(words, strip + depth / 2 * kStripColumns + (line - first_line), kStripColumns);
    }
  }
}

HWY_FLATTEN void arrange_strip(const Bf16Product& product, int64_t first_column, float* strip) {
  const Matrix right = product.right;
  with_element(right.dtype, [&]<class T>(T) HWY_ATTR {
    if (product.right_is_transposed) return arrange_transposed<T>(right, first_column, strip);
    for (int64_t line = 0; line < right.height; line += 2, strip += kStripColumns) {
      each_paired_vector<T>(right, line, first_column,
                            [&](int64_t column, Floats words) HWY_ATTR { store(words, strip + column, Whole{}); });
    }
  });
}

HWY_FLATTEN void transpose_strip(Matrix x, int64_t first_column, Matrix to) {
  for (int64_t line = 0; line < x.height; line += kStripDepthUnit) {
    std::array<Square, kStripColumns / kLanes> squares;
    for (int64_t i = 0; i < kLanes; ++i) {
      each_paired_vector<Bf16>(x, line + 2 * i, first_column,
                               [&](int64_t column, Floats words) HWY_ATTR { squares[column / kLanes][i] = words; });
    }
    for (int64_t column = 0; column < std::min(kStripColumns, x.width - first_column); column += kLanes) {
      auto* first = reinterpret_cast<float*>(to.line<Bf16>(first_column + column) + line);
      store_transposed(squares[column / kLanes], first, to.width / 2);
    }
  }
}

// Runs of bytes that a tile fetches while it works, one for each `kStripDepthUnit` of its depth. Fetching them all at
// once would hold up the tile's own loads.
struct Fetches {
  const std::byte* first = nullptr;
  int64_t stride = 0;
  int64_t bytes = 0;
};

// The result's tile from `line` and `column`.
struct StripTile {
  int64_t line, column;
  Fetches of_right, of_result;
};

// The sums take up to 24 of the 32 registers.
template <size_t kVectors>
using Sums = std::array<std::array<Floats, kVectors>, kStripTileLines>;

template <class T, size_t kVectors, class Lanes>
HWY_INLINE void store_sums(const Bf16Product& product, const StripTile& tile, const Sums<kVectors>& sums,
                           Lanes lanes_of) {
  const Matrix result = product.result;
  const float* bias = product.bias;
  const bool adds = product.adds;
  HWY_UNROLL(6)
  for (int64_t i = 0; i < kStripTileLines; ++i) {
    if (tile.line + i == result.height) break;
    HWY_UNROLL(4)
    for (int64_t v = 0; v < int64_t{kVectors}; ++v) {
      const int64_t column = tile.column + v * kLanes;
      T* to = result.line<T>(tile.line + i) + column;
      Floats sum = sums[i][v];
      if (bias != nullptr) sum = sum + load(bias + column, lanes_of(column));
      if (adds) sum = sum + load(to, lanes_of(column));
      store(sum, to, lanes_of(column));
    }
  }
}

template <size_t kVectors>
HWY_NOINLINE void multiply_strip_tile(const Bf16Product& product, const StripTile& tile, const float* strip) {
  // Lines past the result's last repeat it, and are not stored.
  std::array<const uint16_t*, kStripTileLines> left;
  Sums<kVectors> sums;
  HWY_UNROLL(6)
  for (int64_t i = 0; i < kStripTileLines; ++i) {
    left[i] = product.left.line<uint16_t>(std::min(tile.line + i, product.result.height - 1));
    HWY_UNROLL(4)
    for (Floats& sum : sums[i]) sum = all(0);
  }
  // Takes the strip's next line of words, and one or two depths of the left factor.
  const auto add_depths = [&](int64_t depth, size_t count) HWY_ATTR __attribute__((always_inline)) {
    std::array<Floats, kVectors> right;
    HWY_UNROLL(4)
    for (size_t v = 0; v < kVectors; ++v) right[v] = load(strip + v * kLanes, Whole{});
    strip += kStripColumns;
    HWY_UNROLL(6)
    for (int64_t i = 0; i < kStripTileLines; ++i) {
      uint32_t word = 0;
      std::memcpy(&word, left[i] + depth, count * sizeof(uint16_t));
      const Floats factor = hn::BitCast(kFloats, hn::Set(kWords, word));
      HWY_UNROLL(4)
      for (size_t v = 0; v < kVectors; ++v) sums[i][v] = add_product<Cells::pairs>(factor, right[v], sums[i][v]);
    }
  };

  const int64_t all_depth = product.depth();
  const int64_t next_tile = kStripTileLines * product.left.width;
  Fetches fetches = tile.of_right;
  const Fetches results = tile.of_result;
  int64_t depth = 0;
  for (; depth + kStripDepthUnit <= all_depth; fetches.first += fetches.stride) {
    fetch(fetches.first, fetches.bytes);
    if (depth < kStripTileLines * kStripDepthUnit)
      fetch(results.first + depth / kStripDepthUnit * results.stride, results.bytes);
    HWY_UNROLL(6)
    for (const uint16_t* line : left) fetch(line + next_tile + depth);
    for (const int64_t end = depth + kStripDepthUnit; depth < end; depth += 2) add_depths(depth, 2);
  }
  for (; depth + 2 <= all_depth; depth += 2) add_depths(depth, 2);
  if (depth < all_depth) add_depths(depth, 1);

  const int64_t width = product.result.width;
  const auto whole = [](int64_t /*column*/) { return Whole{}; };
  const auto some = [&](int64_t column) { return static_cast<size_t>(std::clamp<int64_t>(width - column, 0, kLanes)); };
  const bool is_whole = tile.column + int64_t{kVectors} * kLanes <= width;
  if (product.result.dtype == DType::f32) {
    is_whole ? store_sums<float>(product, tile, sums, whole) : store_sums<float>(product, tile, sums, some);
  } else {
    is_whole ? store_sums<Bf16>(product, tile, sums, whole) : store_sums<Bf16>(product, tile, sums, some);
  }
}

// A strip is made from as many runs as it is deep, so `kStripDepthUnit` tiles fetch it all. They are the last ones,
// since the left factor's lines would push it out of the cache again.
Fetches fetches_of_next_strip(const Bf16Product& product, int64_t first_column, int64_t line) {
  const int64_t share = (product.result.height - 1 - line) / kStripTileLines;
  const int64_t next = first_column + kStripColumns;
  if (share >= kStripDepthUnit || next + kStripColumns > product.result.width) return {};
  const Matrix& right = product.right;
  const auto element = static_cast<int64_t>(size_of(right.dtype));
  const int64_t stride = product.right_is_transposed ? kStripColumns : right.width;
  const int64_t first =
      (product.right_is_transposed ? next * right.width : next) + share * (product.depth() / kStripDepthUnit) * stride;
  return {right.data + first * element, stride * element, kStripColumns * element};
}

void multiply_strip(const Bf16Product& product, int64_t first_column, int64_t first_line, int64_t end_line,
                    const float* strip) {
  const Matrix& result = product.result;
  const int64_t columns = std::min(kStripColumns, result.width - first_column);
  auto* multiply_tile = columns <= kLanes       ? multiply_strip_tile<1>
                        : columns <= 2 * kLanes ? multiply_strip_tile<2>
                                                : multiply_strip_tile<4>;
  for (int64_t line = first_line; line < end_line; line += kStripTileLines) {
    const Matrix part = result.elements(line * result.width + first_column, columns);
    const Fetches of_result = {part.data, static_cast<int64_t>(result.lines(0, 1).bytes()),
                               static_cast<int64_t>(part.bytes())};
    multiply_tile(product, {line, first_column, fetches_of_next_strip(product, first_column, line), of_result}, strip);
  }
}
#else
bool multiplies_pairs() { return false; }

[[noreturn]] void fail_without_pairs() { fail("cpu: this processor cannot multiply pairs of bf16."); }
void arrange_strip(const Bf16Product& /*product*/, int64_t /*first_column*/, float* /*strip*/) { fail_without_pairs(); }
void transpose_strip(Matrix /*x*/, int64_t /*first_column*/, Matrix /*to*/) { fail_without_pairs(); }
void multiply_strip(const Bf16Product& /*product*/, int64_t /*first_column*/, int64_t /*first_line*/,
                    int64_t /*end_line*/, const float* /*strip*/) {
  fail_without_pairs();
}
#endif

}  // namespace
}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tightfit::cpu::kernel {

HWY_EXPORT(multiplies_pairs);
bool multiplies_pairs() { return HWY_DYNAMIC_DISPATCH(multiplies_pairs)(); }

HWY_EXPORT(arrange_strip);
void arrange_strip(const Bf16Product& product, int64_t first_column, float* strip) {
  HWY_DYNAMIC_DISPATCH(arrange_strip)(product, first_column, strip);
}

HWY_EXPORT(multiply_strip);
void multiply_strip(const Bf16Product& product, int64_t first_column, int64_t first_line, int64_t end_line,
                    const float* strip) {
  HWY_DYNAMIC_DISPATCH(multiply_strip)(product, first_column, first_line, end_line, strip);
}

HWY_EXPORT(transpose_strip);
void transpose_strip(Matrix x, int64_t first_column, Matrix to) {
  HWY_DYNAMIC_DISPATCH(transpose_strip)(x, first_column, to);
}

}  // namespace tightfit::cpu::kernel
#endif
