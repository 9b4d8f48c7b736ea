// Rounds f32 to integers whose products cannot overflow. By the Cauchy-Schwarz inequality, a sum of products is at most
// the product of the two lines' 2-norms. So each block of a line is scaled until its norm, or its largest element,
// meets a limit. That keeps more bits than a limit on the elements alone, which would have to allow for the worst sum.
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "backends/cpu/integers/quantised.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/integers/quantise.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {
namespace {

// Wider vectors would add up a norm in another order, and so AVX-512 would round to other integers than AVX2.
constexpr hn::CappedTag<float, 8> kSome;
constexpr hn::RebindToUnsigned<decltype(kSome)> kSomeWords;
constexpr hn::Repartition<uint16_t, decltype(kSome)> kSomeShorts;
constexpr hn::Repartition<uint8_t, decltype(kSome)> kSomeBytes;
constexpr auto kSomeLanes = static_cast<int64_t>(hn::MaxLanes(kSome));
using Some = hn::Vec<decltype(kSome)>;

// Rounding can add half the root of the depth to a norm, and each limit leaves room for that.
struct Limits {
  float norm;
  float largest;
};
// The root of 2^31 is 46,340.9.
constexpr Limits kInt16Limits = {46'320, 32'767};
static_assert(Quantised::kInt16Depth <= 1024);
// Without VNNI, the first and the last two bytes of the words each have an int16 sum. The root of 2^15 is 181.02.
constexpr Limits kInt8Limits = {177, 127};
static_assert(Quantised::kInt8Depth <= 128);
// Two neighbouring products, of bytes up to 255, are added with saturation. So the limit is on the mean of such a pair.
constexpr Limits kInt8WeightLimits = {kInt8Limits.norm, 63.5};

struct Scale {
  float to_integers = 0;
  float back = 0;
};

// One block of one line.
struct Run {
  const float* first;
  int64_t count;
  int64_t stride;
};

HWY_NOINLINE double norm_in_double(const Run& run) {
  double squares = 0;
  for (int64_t i = 0; i < run.count; ++i) squares += std::pow(double{run.first[i * run.stride]}, 2);
  return std::sqrt(squares);
}

// A NaN or an infinity makes the scale a NaN, and with it every result of the line.
HWY_INLINE Scale scale_of(const Run& run, float largest, float squares, Limits limits) {
  constexpr float kLeastWithNormalScale = 0x1p-110F;
  const bool squares_are_sound = largest == 0 || (largest > 0x1p-45F && largest < 0x1p55F);
  const double norm = squares_are_sound ? std::sqrt(squares) : norm_in_double(run);
  if (!std::isfinite(norm)) return {0, std::numeric_limits<float>::quiet_NaN()};
  if (largest < kLeastWithNormalScale) return {};
  const float back = std::max(static_cast<float>(norm * (1.0 / limits.norm)), largest * (1 / limits.largest));
  return {1 / back, back};
}

// Adding so large a number rounds to a whole one, which the lowest bits then hold in two's complement.
HWY_INLINE auto rounded(Some x, Some factor, float offset = 0) {
  return hn::BitCast(kSomeWords, hn::MulAdd(x, factor, hn::Set(kSome, 0x1.8p23F + offset)));
}

// Lanes from `count` on are zeros.
HWY_INLINE Some load_up_to(const float* from, int64_t at, int64_t count) {
  if (at + kSomeLanes <= count) return hn::LoadU(kSome, from + at);
  return at < count ? hn::LoadN(kSome, from + at, static_cast<size_t>(count - at)) : hn::Zero(kSome);
}

// Calls `body(offset, vectors)` on `kVectors` at a time.
template <size_t kVectors, class Body>
HWY_INLINE void each_few(const Run& run, int64_t padded_count, Body body) {
  constexpr int64_t kStep = kVectors * kSomeLanes;
  std::array<Some, kVectors> x;
  int64_t at = 0;
  for (; at + kStep <= run.count; at += kStep) {
    HWY_UNROLL(4)
    for (size_t i = 0; i < kVectors; ++i) x[i] = hn::LoadU(kSome, run.first + at + i * kSomeLanes);
    body(at, x);
  }
  for (; at < padded_count; at += kStep) {
    HWY_UNROLL(4)
    for (size_t i = 0; i < kVectors; ++i) x[i] = load_up_to(run.first, at + i * kSomeLanes, run.count);
    body(at, x);
  }
}

enum class Kind : uint8_t { int16, int8_left, int8_right };

template <Kind kKind>
HWY_INLINE Scale scale_of_line(const Run& run) {
  Some largest = hn::Zero(kSome);
  Some squares = hn::Zero(kSome);
  each_few<4>(run, run.count, [&](int64_t /*at*/, const std::array<Some, 4>& x) HWY_ATTR {
    const auto size = [](Some v) HWY_ATTR {
      if constexpr (kKind != Kind::int8_right) return hn::Abs(v);
      const Some half = hn::Abs(v) * hn::Set(kSome, 0.5F);
      return half + hn::Reverse2(kSome, half);
    };
    largest = hn::Max(largest, hn::Max(hn::Max(size(x[0]), size(x[1])), hn::Max(size(x[2]), size(x[3]))));
    squares = squares + hn::MulAdd(x[0], x[0], hn::MulAdd(x[1], x[1], hn::MulAdd(x[2], x[2], x[3] * x[3])));
  });
  const float most = hn::ReduceMax(kSome, largest);
  if constexpr (kKind == Kind::int16) return scale_of(run, most, hn::ReduceSum(kSome, squares), kInt16Limits);
  const auto is_first_half =
      hn::RebindMask(kSome, (hn::Iota(kSomeWords, 0) & hn::Set(kSomeWords, 2)) == hn::Zero(kSomeWords));
  const float first = hn::ReduceSum(kSome, hn::IfThenElseZero(is_first_half, squares));
  const float second = hn::ReduceSum(kSome, hn::IfThenZeroElse(is_first_half, squares));
  return scale_of(run, most, first > second || std::isnan(first) ? first : second,
                  kKind == Kind::int8_left ? kInt8Limits : kInt8WeightLimits);
}

// The run is in the cache by now, so this is the time to fetch the `next`.
template <Kind kKind>
HWY_INLINE void round_line(const Run& run, float to_integers, int64_t words, Word* to, const Run& next) {
  constexpr int64_t kPerWord = kKind == Kind::int16 ? 2 : 4;
  constexpr float kOffset = kKind == Kind::int8_left ? Quantised::kInt8Offset : 0;
  const Some factor = hn::Set(kSome, to_integers);
  each_few<kPerWord>(run, words * kPerWord, [&](int64_t at, const std::array<Some, kPerWord>& x) HWY_ATTR {
    for (int64_t i = at; i < std::min(at + kPerWord * kSomeLanes, next.count); i += kCacheLineWords)
      hwy::Prefetch(next.first + i);
    const auto shorts = [&](size_t i) HWY_ATTR {
      return hn::OrderedTruncate2To(kSomeShorts, rounded(x[i], factor, kOffset), rounded(x[i + 1], factor, kOffset));
    };
    auto* out = reinterpret_cast<uint8_t*>(to + at / kPerWord);
    if constexpr (kKind == Kind::int16) {
      hn::StoreU(hn::BitCast(kSomeBytes, shorts(0)), kSomeBytes, out);
    } else {
      hn::StoreU(hn::OrderedTruncate2To(kSomeBytes, shorts(0), shorts(2)), kSomeBytes, out);
    }
  });
}

void sum_bytes(const Word* words, int64_t count, Word* sums) {
  constexpr hn::RebindToSigned<decltype(kSomeBytes)> kSigned;
  constexpr hn::RebindToSigned<decltype(kSomeShorts)> kSums;
  for (int64_t line = 0; line < Quantised::kRightGroup; line += kSomeLanes) {
    auto total = hn::Zero(kSums);
    for (int64_t word = 0; word < count; ++word) {
      const auto* bytes = reinterpret_cast<const int8_t*>(words + word * Quantised::kRightGroup + line);
      total = total + hn::SatWidenMulPairwiseAdd(kSums, hn::Set(kSomeBytes, 1), hn::LoadU(kSigned, bytes));
    }
    hn::StoreU(hn::BitCast(kSomeBytes, total), kSomeBytes, reinterpret_cast<uint8_t*>(sums + line));
  }
}

// Lines past the matrix's last are zeros.
template <Kind kKind>
HWY_INLINE void quantise_group(Matrix x, int64_t group, const Quantised& to) {
  constexpr int64_t kHeldWords = Quantised::kInt16Depth / 2 + Quantised::kWordUnit;
  alignas(64) std::array<Word, Quantised::kRightGroup * kHeldWords> held;
  std::array<Scale, Quantised::kRightGroup> scales;
  const int64_t size = to.group_size();
  const auto run_of = [&](int64_t i, int64_t block) {
    const int64_t line = group * size + i;
    return line < x.height ? Run{x.line<float>(line) + block * to.block_depth(), to.depth_of(block), 1} : Run{};
  };
  for (int64_t block = 0; block < to.blocks(); ++block) {
    const int64_t words = to.words_of(block);
    for (int64_t i = 0; i < size; ++i) scales[i] = scale_of_line<kKind>(run_of(i, block));
    for (int64_t i = 0; i < size; ++i) {
      to.scales(group, block)[i] = scales[i].back;
      round_line<kKind>(run_of(i, block), scales[i].to_integers, words,
                        to.is_left() ? to.words(group, block) + i * to.line_stride() : &held[i * kHeldWords],
                        block + 1 < to.blocks() ? run_of(i, block + 1) : run_of(i + size, 0));
    }
    if (to.is_left()) continue;
    transpose(reinterpret_cast<const float*>(held.data()), kHeldWords, size, words,
              reinterpret_cast<float*>(to.words(group, block)), size);
    if constexpr (kKind == Kind::int8_right) sum_bytes(to.words(group, block), words, to.sums(group, block));
  }
}

HWY_FLATTEN void quantise_lines(Matrix x, int64_t group, const Quantised& to) {
  if (!to.is_int8()) return quantise_group<Kind::int16>(x, group, to);
  to.is_left() ? quantise_group<Kind::int8_left>(x, group, to) : quantise_group<Kind::int8_right>(x, group, to);
}

// Some columns of one block's lines.
class Columns {
 public:
  Columns(Matrix lines, int64_t first)
      : first_(lines.line<float>(0) + first),
        stride_(lines.width),
        lines_(lines.height),
        count_(std::min(kQuantisedColumns, lines.width - first)) {
    find_scales();
  }

  // Columns past the matrix's last are zeros.
  template <int64_t kGroup>
  void write(const Quantised& to, int64_t first_group, int64_t block) const {
    const int64_t groups = divide_up(count_, kGroup);
    for (int64_t group = 0; group < groups; ++group)
      std::copy_n(&back_[group * kGroup], kGroup, to.scales(first_group + group, block));
    alignas(64) std::array<std::array<uint32_t, kQuantisedColumns>, Quantised::kWordUnit> held;
    for (int64_t word = 0; word < to.words_of(block); word += Quantised::kWordUnit) {
      for (int64_t i = 0; i < Quantised::kWordUnit; ++i) pair_lines(2 * (word + i), groups * kGroup, held[i].data());
      for (int64_t group = 0; group < groups; ++group) {
        Word* out = to.words(first_group + group, block) + word * kGroup;
        HWY_UNROLL(8)
        for (int64_t i = 0; i < Quantised::kWordUnit; ++i)
          std::memcpy(out + i * kGroup, &held[i][group * kGroup], kGroup * sizeof(Word));
      }
    }
  }

 private:
  using OfEach = std::array<float, kQuantisedColumns>;

  // Calls `body(column, vectors)` on `kLines` lines. The processor does not foresee runs as short as these.
  template <size_t kLines, class Body>
  HWY_INLINE void each_column(int64_t line, int64_t padded_count, Body body) const {
    constexpr int64_t kLinesAhead = 4;
    const float* from = first_ + line * stride_;
    const int64_t ahead = line + kLinesAhead + int64_t{kLines} <= lines_ ? kLinesAhead * stride_ : 0;
    const int64_t whole = line + int64_t{kLines} <= lines_ ? count_ / kCacheLineWords * kCacheLineWords : 0;
    std::array<Some, kLines> x;
    for (int64_t start = 0; start < whole; start += kCacheLineWords) {
      HWY_UNROLL(4)
      for (size_t i = 0; i < kLines; ++i) hwy::Prefetch(from + i * stride_ + start + ahead);
      HWY_UNROLL(4)
      for (int64_t column = start; column < start + kCacheLineWords; column += kSomeLanes) {
        HWY_UNROLL(4)
        for (size_t i = 0; i < kLines; ++i) x[i] = hn::LoadU(kSome, from + i * stride_ + column);
        body(column, x);
      }
    }
    for (int64_t column = whole; column < padded_count; column += kSomeLanes) {
      HWY_UNROLL(4)
      for (int64_t i = 0; i < int64_t{kLines}; ++i)
        x[i] = line + i < lines_ ? load_up_to(from + i * stride_, column, count_) : hn::Zero(kSome);
      body(column, x);
    }
  }

  void find_scales() {
    alignas(64) OfEach largest{};
    alignas(64) OfEach squares{};
    for (int64_t line = 0; line < lines_; line += 4) {
      each_column<4>(line, count_, [&](int64_t column, const std::array<Some, 4>& x) HWY_ATTR {
        const Some most = hn::Max(hn::Max(hn::Abs(x[0]), hn::Abs(x[1])), hn::Max(hn::Abs(x[2]), hn::Abs(x[3])));
        hn::Store(hn::Max(most, hn::Load(kSome, &largest[column])), kSome, &largest[column]);
        Some total = hn::Load(kSome, &squares[column]);
        HWY_UNROLL(4)
        for (const Some& v : x) total = hn::MulAdd(v, v, total);
        hn::Store(total, kSome, &squares[column]);
      });
    }
    for (int64_t i = 0; i < count_; ++i) {
      const Scale scale = scale_of({first_ + i, lines_, stride_}, largest[i], squares[i], kInt16Limits);
      to_integers_[i] = scale.to_integers;
      back_[i] = scale.back;
    }
  }

  HWY_INLINE void pair_lines(int64_t line, int64_t padded_count, uint32_t* to) const {
    if (line >= lines_) {
      std::fill_n(to, padded_count, 0);
      return;
    }
    each_column<2>(line, padded_count, [&](int64_t column, const std::array<Some, 2>& x) HWY_ATTR {
      const Some factor = hn::Load(kSome, &to_integers_[column]);
      const auto low = rounded(x[0], factor) & hn::Set(kSomeWords, 0xffff);
      hn::Store(low | hn::ShiftLeft<16>(rounded(x[1], factor)), kSomeWords, to + column);
    });
  }

  alignas(64) OfEach to_integers_{};
  OfEach back_{};
  const float* first_;
  int64_t stride_, lines_, count_;
};

HWY_FLATTEN void quantise_columns(Matrix x, int64_t first_column, int64_t block, const Quantised& to) {
  const Columns columns(x.lines(block * to.block_depth(), to.depth_of(block)), first_column);
  const int64_t first_group = first_column / to.group_size();
  to.is_left() ? columns.write<Quantised::kLeftGroup>(to, first_group, block)
               : columns.write<Quantised::kRightGroup>(to, first_group, block);
}

}  // namespace
}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tightfit::cpu::kernel {

HWY_EXPORT(quantise_lines);
void quantise_lines(Matrix x, int64_t group, const Quantised& to) {
  HWY_DYNAMIC_DISPATCH(quantise_lines)(x, group, to);
}

HWY_EXPORT(quantise_columns);
void quantise_columns(Matrix x, int64_t first_column, int64_t block, const Quantised& to) {
  HWY_DYNAMIC_DISPATCH(quantise_columns)(x, first_column, block, to);
}

}  // namespace tightfit::cpu::kernel
#endif
