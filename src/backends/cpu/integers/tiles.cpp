// Multiplies quantised factors a tile at a time. A tile's integer sums stay in registers for a block of the depth, and
// are then scaled and added to the f32 result.
#include <array>
#include <cstring>

#include "backends/cpu/integers/quantised.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/integers/tiles.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {
namespace {

constexpr hn::ScalableTag<int32_t> kInts;
constexpr hn::ScalableTag<int16_t> kShorts;
using Ints = hn::Vec<decltype(kInts)>;

// The sums take 12 of AVX2's 16 registers, or 24 of AVX-512's 32.
constexpr int64_t kTileLines = Quantised::kLeftGroup;
constexpr int64_t kTileVectors = kLanes == 16 ? 4 : 2;
constexpr int64_t kTileColumns = kTileVectors * kLanes;

// What the instructions multiply. Without VNNI, bytes add up in two int16 a lane, which is twice as fast as widening
// each product. Those sums may wrap around on the way, but the limits of quantise.cpp make the last one fit.
struct Method {
  bool bytes;
  bool vnni;
};

#if HWY_TARGET <= HWY_AVX2
// Highway has VNNI only in a target that needs Ice Lake. And the order of these instructions is worth 7% on a Zen 3.
// `a` is spoiled.
template <Method kMethod>
HWY_INLINE void add_products(Ints a, Ints b0, Ints b1, Ints& sum0, Ints& sum1) {
#if HWY_TARGET == HWY_AVX2
#define TIGHTFIT_VNNI(name) "%{vex%} " name " %2, %4, %0\n %{vex%} " name " %3, %4, %1"
#else
#define TIGHTFIT_VNNI(name) name " %2, %4, %0\n " name " %3, %4, %1"
#endif
#define TIGHTFIT_TWO_STEPS(multiply, add) \
  multiply " %4, %2, %3\n" multiply " %5, %2, %2\n" add " %3, %0, %0\n" add " %2, %1, %1"
  [[maybe_unused]] Ints product;
  if constexpr (kMethod.vnni && kMethod.bytes) {
    asm(TIGHTFIT_VNNI("vpdpbusd") : "+&v"(sum0.raw), "+v"(sum1.raw) : "v"(b0.raw), "v"(b1.raw), "v"(a.raw));
  } else if constexpr (kMethod.vnni) {
    asm(TIGHTFIT_VNNI("vpdpwssd") : "+&v"(sum0.raw), "+v"(sum1.raw) : "v"(b0.raw), "v"(b1.raw), "v"(a.raw));
  } else if constexpr (kMethod.bytes) {
    asm(TIGHTFIT_TWO_STEPS("vpmaddubsw", "vpaddw")
        : "+v"(sum0.raw), "+v"(sum1.raw), "+v"(a.raw), "=&v"(product.raw)
        : "v"(b0.raw), "v"(b1.raw));
  } else {
    asm(TIGHTFIT_TWO_STEPS("vpmaddwd", "vpaddd")
        : "+v"(sum0.raw), "+v"(sum1.raw), "+v"(a.raw), "=&v"(product.raw)
        : "v"(b0.raw), "v"(b1.raw));
  }
#undef TIGHTFIT_VNNI
#undef TIGHTFIT_TWO_STEPS
}
#else
template <Method kMethod>
HWY_INLINE void add_products(Ints a, Ints b0, Ints b1, Ints& sum0, Ints& sum1) {
  const auto plus_products = [&](Ints sum, Ints b) HWY_ATTR {
    if constexpr (!kMethod.bytes)
      return sum + hn::WidenMulPairwiseAdd(kInts, hn::BitCast(kShorts, a), hn::BitCast(kShorts, b));
    const auto products = hn::SatWidenMulPairwiseAdd(kShorts, hn::BitCast(hn::ScalableTag<uint8_t>(), a),
                                                     hn::BitCast(hn::ScalableTag<int8_t>(), b));
    return hn::BitCast(kInts, hn::BitCast(kShorts, sum) + products);
  };
  sum0 = plus_products(sum0, b0);
  sum1 = plus_products(sum1, b1);
}
#endif

// For bytes, this takes back what the left factor's offset will add.
template <Method kMethod>
HWY_INLINE Ints first_sum(const Word* sums_of_bytes) {
  if constexpr (!kMethod.bytes) return hn::Zero(kInts);
  const auto sums = hn::BitCast(kShorts, hn::LoadU(kInts, sums_of_bytes));
  const auto offset = hn::Set(kShorts, -Quantised::kInt8Offset);
  return kMethod.vnni ? hn::WidenMulPairwiseAdd(kInts, sums, offset) : hn::BitCast(kInts, sums * offset);
}

template <Method kMethod>
HWY_INLINE Floats last_sum(Ints sum) {
  if constexpr (kMethod.bytes && !kMethod.vnni)
    sum = hn::WidenMulPairwiseAdd(kInts, hn::BitCast(kShorts, sum), hn::Set(kShorts, 1));
  return hn::ConvertTo(kFloats, sum);
}

template <class Float>
struct Lines {
  Float* first;
  int64_t stride;
};

// Some blocks of a tile. The factors' pointers are to the first block's scales.
struct Tile {
  const Word* left;
  std::array<const Word*, kTileVectors> right;
  Lines<const float> start;  // what the products are added to
  Lines<float> result;
};

// What all the tiles of a pass have in common.
struct Pass {
  int64_t blocks;
  int64_t words, last_words;
  int64_t left_line_stride, left_word_stride, left_block_stride, right_block_stride;
};

template <Method kMethod>
HWY_NOINLINE void multiply_tile(const Pass& pass, Tile tile) {
  constexpr int64_t kGroup = Quantised::kRightGroup;
  constexpr int64_t kHeading = kMethod.bytes ? 2 * kGroup : kGroup;
  const int64_t line_stride = pass.left_line_stride;
  const int64_t word_stride = kMethod.bytes ? 1 : pass.left_word_stride;
  for (int64_t block = 0; block < pass.blocks; ++block) {
    // Vectors that share a group share a pointer.
    const auto right = [&](int64_t v) { return kLanes == kGroup ? tile.right[v] : tile.right[0] + v * kLanes; };
    std::array<std::array<Ints, kTileVectors>, kTileLines> sums;
    HWY_UNROLL(4)
    for (int64_t v = 0; v < kTileVectors; ++v) {
      HWY_UNROLL(6)
      for (int64_t i = 0; i < kTileLines; ++i) sums[i][v] = first_sum<kMethod>(right(v) + kGroup);
    }
    const Word* left = tile.left + kTileLines;
    const int64_t end = kHeading + (block + 1 < pass.blocks ? pass.words : pass.last_words) * kGroup;
    for (int64_t at = kHeading; at < end; at += 2 * kGroup) {
      HWY_UNROLL(2)
      for (int64_t word = 0; word < 2; ++word, left += word_stride) {
        std::array<Ints, kTileVectors> b;
        HWY_UNROLL(4)
        for (int64_t v = 0; v < kTileVectors; ++v) b[v] = hn::LoadU(kInts, right(v) + at + word * kGroup);
        HWY_UNROLL(6)
        for (int64_t i = 0; i < kTileLines; ++i) {
          const Ints a = hn::Set(kInts, left[i * line_stride]);
          HWY_UNROLL(2)
          for (int64_t v = 0; v < kTileVectors; v += 2)
            add_products<kMethod>(a, b[v], b[v + 1], sums[i][v], sums[i][v + 1]);
        }
      }
    }
    HWY_UNROLL(6)
    for (int64_t i = 0; i < kTileLines; ++i) {
      const Floats of_line = all(reinterpret_cast<const float*>(tile.left)[i]);
      HWY_UNROLL(4)
      for (int64_t v = 0; v < kTileVectors; ++v) {
        const Floats scale = of_line * load(reinterpret_cast<const float*>(right(v)), Whole{});
        const Floats start = load(tile.start.first + i * tile.start.stride + v * kLanes, Whole{});
        store(hn::MulAdd(last_sum<kMethod>(sums[i][v]), scale, start),
              tile.result.first + i * tile.result.stride + v * kLanes, Whole{});
      }
    }
    tile.start = {tile.result.first, tile.result.stride};
    tile.left += pass.left_block_stride;
    for (const Word*& group : tile.right) group += pass.right_block_stride;
  }
}

// A tile that the result's edge cuts is computed whole, beside the result.
template <Method kMethod>
HWY_NOINLINE void multiply_cut_tile(const Pass& pass, Tile tile, int64_t lines, int64_t columns) {
  std::array<float, kTileLines * kTileColumns> whole{};
  for (int64_t i = 0; i < lines; ++i)
    std::copy_n(tile.start.first + i * tile.start.stride, columns, &whole[i * kTileColumns]);
  multiply_tile<kMethod>(pass, {tile.left, tile.right, {whole.data(), kTileColumns}, {whole.data(), kTileColumns}});
  for (int64_t i = 0; i < lines; ++i)
    std::copy_n(&whole[i * kTileColumns], columns, tile.result.first + i * tile.result.stride);
}

// A group of the left factor stays in the first cache while it meets all the right's, which stay in the second.
template <Method kMethod>
void multiply_blocks(const ProductPart& part, int64_t first_block, int64_t blocks) {
  static constexpr std::array<float, kTileColumns> kZeros{};
  constexpr int64_t kGroup = Quantised::kRightGroup;
  const Quantised left = *part.left;
  const Quantised right = *part.right;
  const Pass pass{blocks,
                  left.words_of(first_block),
                  left.words_of(first_block + blocks - 1),
                  left.line_stride(),
                  left.word_stride(),
                  left.block_stride(),
                  right.block_stride()};
  const int64_t width = part.result.width;
  const int64_t end_column = std::min(width, part.end_right * kGroup);
  const int64_t next_per_tile =
      divide_up(blocks * pass.left_block_stride * kTileColumns, end_column - part.first_right * kGroup);
  for (int64_t group = part.first_left; group < part.end_left; ++group) {
    const int64_t lines = std::min(kTileLines, part.result.height - group * kTileLines);
    // Each tile fetches a share of the next group.
    const Word* next = reinterpret_cast<const Word*>(left.scales(std::min(group + 1, part.end_left - 1), first_block));
    const Word* next_end = next + blocks * pass.left_block_stride;
    for (int64_t column = part.first_right * kGroup; column < end_column; column += kTileColumns) {
      float* result = part.result.line<float>(group * kTileLines) + column;
      Tile tile{.left = reinterpret_cast<const Word*>(left.scales(group, first_block)),
                .start = {result, width},
                .result = {result, width}};
      for (int64_t v = 0; v < kTileVectors; ++v) {
        const int64_t own = std::min(column + v * kLanes, (end_column - 1) / kLanes * kLanes);
        tile.right[v] = reinterpret_cast<const Word*>(right.scales(own / kGroup, first_block)) + own % kGroup;
      }
      if (first_block == 0 && !part.adds) tile.start = {part.bias != nullptr ? part.bias + column : kZeros.data(), 0};
      if (lines < kTileLines || column + kTileColumns > end_column) {
        multiply_cut_tile<kMethod>(pass, tile, lines, std::min(kTileColumns, end_column - column));
        continue;
      }
      for (const Word* end = next + std::min(next_per_tile, next_end - next); next < end; next += kCacheLineWords)
        __builtin_prefetch(next, 0, /*to the second cache*/ 2);
      for (int64_t i = 0; i < kTileLines; ++i) {
        for (int64_t at = 0; at < kTileColumns; at += kCacheLineWords) hwy::Prefetch(result + i * width + at);
      }
      multiply_tile<kMethod>(pass, tile);
    }
  }
}

void multiply_part(const ProductPart& part, [[maybe_unused]] Vnni vnni) {
  const bool bytes = part.left->is_int8();
  auto* multiply = bytes ? multiply_blocks<Method{true, false}> : multiply_blocks<Method{false, false}>;
  if constexpr (HWY_TARGET <= HWY_AVX2) {
    if (HWY_TARGET == HWY_AVX2 ? vnni.with_avx2 : vnni.with_avx512)
      multiply = bytes ? multiply_blocks<Method{true, true}> : multiply_blocks<Method{false, true}>;
  }
  // A pass reads at most as many bytes of a line as one block of int16 has.
  const int64_t all = part.left->blocks();
  const int64_t at_once =
      bytes ? divide_up(all, divide_up(all * Quantised::kInt8Depth, 2 * Quantised::kInt16Depth)) : 1;
  for (int64_t block = 0; block < all; block += at_once) multiply(part, block, std::min(at_once, all - block));
}

}  // namespace
}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tightfit::cpu::kernel {

HWY_EXPORT(multiply_part);
void multiply_part(const ProductPart& part, Vnni vnni) { HWY_DYNAMIC_DISPATCH(multiply_part)(part, vnni); }

}  // namespace tightfit::cpu::kernel
#endif
