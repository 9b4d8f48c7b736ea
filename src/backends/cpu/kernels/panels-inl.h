// Small matrices in scratch, and their products.
#if defined(TIGHTFIT_PANELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TIGHTFIT_PANELS_INL_H
#undef TIGHTFIT_PANELS_INL_H
#else
#define TIGHTFIT_PANELS_INL_H
#endif

#include <algorithm>
#include <array>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {

// A block of 6 lines by 2 vectors fills AVX2's 16 registers.
inline constexpr int64_t kBlockColumns = 2 * kLanes;

// An f32 matrix in scratch. Its lines are padded to whole blocks, and what the padding holds reaches no result.
struct Panel {
  float* data;
  int64_t stride;
  float* operator[](int64_t line) const { return data + line * stride; }
  Panel from_line(int64_t line) const { return {data + line * stride, stride}; }
  Panel from_column(int64_t column) const { return {data + column, stride}; }
};

// The left factor of a product, which is read an element at a time and so may be transposed.
struct Factor {
  const float* data;
  int64_t line_stride;
  int64_t depth_stride;
  Factor from(int64_t line, int64_t depth) const {
    return {data + line * line_stride + depth * depth_stride, line_stride, depth_stride};
  }
};
inline Factor plain(Panel panel) { return {panel.data, panel.stride, 1}; }
inline Factor transposed(Panel panel) { return {panel.data, 1, panel.stride}; }

// What a factor's elements are: floats, or words that each hold two bf16 of neighbouring depths.
enum class Cells : uint8_t { floats, pairs };

template <Cells kCells>
HWY_INLINE Floats add_product(Floats a, Floats b, Floats total) {
#if HWY_NATIVE_DOT_BF16
  if constexpr (kCells == Cells::pairs) {
    constexpr hn::ScalableTag<Bf16> kPairs;
    Floats odd = all(0);
    const Floats even =
        hn::ReorderWidenMulAccumulate(kFloats, hn::BitCast(kPairs, a), hn::BitCast(kPairs, b), total, odd);
    return hn::RearrangeToOddPlusEven(even, odd);
  }
#endif
  return hn::MulAdd(a, b, total);
}

template <Cells kCells, size_t Lines>
HWY_INLINE void multiply_block(Factor a, Panel b, int64_t depth, Panel c, bool add) {
  std::array<Floats, Lines> left;
  std::array<Floats, Lines> right;
  HWY_UNROLL(8)
  for (size_t i = 0; i < Lines; ++i) left[i] = right[i] = all(0);
  for (int64_t k = 0; k < depth; ++k) {
    const Floats b_left = load(b[k], Whole{});
    const Floats b_right = load(b[k] + kLanes, Whole{});
    HWY_UNROLL(8)
    for (size_t i = 0; i < Lines; ++i) {
      const Floats factor = all(*a.from(static_cast<int64_t>(i), k).data);
      left[i] = add_product<kCells>(factor, b_left, left[i]);
      right[i] = add_product<kCells>(factor, b_right, right[i]);
    }
  }
  HWY_UNROLL(8)
  for (size_t i = 0; i < Lines; ++i) {
    store(add ? left[i] + load(c[i], Whole{}) : left[i], c[i], Whole{});
    store(add ? right[i] + load(c[i] + kLanes, Whole{}) : right[i], c[i] + kLanes, Whole{});
  }
}

// For one block of columns.
template <Cells kCells>
HWY_INLINE void multiply_columns(Factor a, Panel b, int64_t lines, int64_t depth, Panel c, bool add) {
  int64_t line = 0;
  const auto blocks_of = [&]<size_t Lines>() HWY_ATTR {
    for (; line + int64_t{Lines} <= lines; line += Lines)
      multiply_block<kCells, Lines>(a.from(line, 0), b, depth, c.from_line(line), add);
  };
  blocks_of.template operator()<6>();
  blocks_of.template operator()<3>();
  blocks_of.template operator()<1>();
}

#if HWY_NATIVE_DOT_BF16
inline constexpr hn::ScalableTag<Bf16> kRounded;

// Up to two vectors' worth of elements, as words of two bf16. Those from `count` on are zeros.
HWY_INLINE Floats load_pairs(const Bf16* from, int64_t count) {
  return hn::BitCast(
      kFloats, count >= 2 * kLanes ? hn::LoadU(kRounded, from) : hn::LoadN(kRounded, from, static_cast<size_t>(count)));
}
HWY_INLINE Floats load_pairs(const float* from, int64_t count) {
  const auto some = [&](int64_t at) HWY_ATTR {
    return count >= 2 * kLanes ? load(from + at, Whole{})
                               : load(from + at, static_cast<size_t>(std::max<int64_t>(count - at, 0)));
  };
  return hn::BitCast(kFloats, hn::OrderedDemote2To(kRounded, some(0), some(kLanes)));
}

// Turns what `load_pairs` gives of two lines into words that each hold one column of both.
HWY_INLINE std::array<Floats, 2> pair_up_lines(Floats first, Floats second) {
  constexpr hn::ScalableTag<uint16_t> kBits;
  const auto a = hn::BitCast(kBits, first);
  const auto b = hn::BitCast(kBits, second);
  return {hn::BitCast(kFloats, hn::InterleaveWholeLower(kBits, a, b)),
          hn::BitCast(kFloats, hn::InterleaveWholeUpper(kBits, a, b))};
}

// Rounds the factors to bf16 a part at a time, which stays in the first cache. An odd depth ends in a zero.
class PairedProduct {
 public:
  void multiply(Factor a, Panel b, int64_t lines, int64_t depth, int64_t columns, Panel c, bool add) {
    for (int64_t line = 0; line < lines; line += kLines) {
      for (int64_t k = 0; k < depth; k += 2 * kPairs) {
        const int64_t own_lines = std::min(kLines, lines - line);
        const int64_t own_depth = std::min(2 * kPairs, depth - k);
        const Factor left = paired(a.from(line, k), own_lines, own_depth);
        for (int64_t column = 0; column < columns; column += kBlockColumns) {
          const Panel right = {right_.data(), kBlockColumns};
          pair_lines(b[k] + column, b.stride, own_depth, kBlockColumns, right);
          multiply_columns<Cells::pairs>(left, right, own_lines, (own_depth + 1) / 2, {c[line] + column, c.stride},
                                         add || k > 0);
        }
      }
    }
  }

 private:
  static constexpr int64_t kLines = 48;
  static constexpr int64_t kPairs = 64;
  static constexpr hn::ScalableTag<uint16_t> kPlaces{};

  static Floats load_some(const float* from, int64_t count) {
    return count >= kLanes ? load(from, Whole{}) : load(from, static_cast<size_t>(std::max<int64_t>(count, 0)));
  }

  // Each two lines become one.
  static void pair_lines(const float* from, int64_t stride, int64_t lines, int64_t columns, Panel to) {
    const auto place = hn::Iota(kPlaces, 0);
    const auto alternately = hn::IndicesFromVec(
        kPlaces, hn::ShiftRight<1>(place) + hn::OddEven(hn::Set(kPlaces, kLanes), hn::Zero(kPlaces)));
    for (int64_t line = 0; line < lines; line += 2) {
      for (int64_t column = 0; column < columns; column += kLanes) {
        const float* first = from + line * stride + column;
        const Floats second = line + 1 < lines ? load_some(first + stride, columns - column) : all(0);
        const auto both =
            hn::BitCast(kPlaces, hn::OrderedDemote2To(kRounded, load_some(first, columns - column), second));
        store(hn::BitCast(kFloats, hn::TableLookupLanes(both, alternately)), to[line / 2] + column, Whole{});
      }
    }
  }

  Factor paired(Factor a, int64_t lines, int64_t depth) {
    if (a.depth_stride != 1) {
      const Panel to = {left_.data(), kLines};
      pair_lines(a.data, a.depth_stride, depth, lines, to);
      return transposed(to);
    }
    const Panel to = {left_.data(), kPairs};
    for (int64_t line = 0; line < lines; ++line) {
      for (int64_t k = 0; k < depth; k += 2 * kLanes)
        store(load_pairs(a.from(line, k).data, depth - k), to[line] + k / 2, Whole{});
    }
    return plain(to);
  }

  alignas(64) std::array<float, kLines * kPairs> left_;
  alignas(64) std::array<float, kPairs * kBlockColumns> right_;
};
#endif

// c = a b, or c += a b, with f32 sums. The factors may be rounded to `precision`, where that is faster. These products
// are too small to repay a call into oneDNN.
HWY_NOINLINE inline void multiply([[maybe_unused]] DType precision, Factor a, Panel b, int64_t lines, int64_t depth,
                                  int64_t columns, Panel c, bool add = false) {
#if HWY_NATIVE_DOT_BF16
  if (precision == DType::bf16) {
    PairedProduct product;  // NOLINT(cppcoreguidelines-pro-type-member-init): its buffers are written before use
    product.multiply(a, b, lines, depth, columns, c, add);
    return;
  }
#endif
  for (int64_t column = 0; column < columns; column += kBlockColumns)
    multiply_columns<Cells::floats>(a, b.from_column(column), lines, depth, c.from_column(column), add);
}

}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
