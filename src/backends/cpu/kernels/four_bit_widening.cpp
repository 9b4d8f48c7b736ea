#include <algorithm>
#include <array>
#include <bit>

#include "backends/cpu/kernels/four_bits.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/four_bit_widening.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {
namespace {

// A word's codes fill one vector, and the sixteen weights that they can stand for fill two.
constexpr hn::CappedTag<float, FourBits::kCodesPerWord> kOfWord;
constexpr hn::RebindToUnsigned<decltype(kOfWord)> kCodes;
using WordWeights = hn::Vec<decltype(kOfWord)>;

template <class Narrow>
HWY_INLINE WordWeights through(WordWeights x) {
  return hn::PromoteTo(kOfWord, hn::DemoteTo(hn::Rebind<Narrow, decltype(kOfWord)>(), x));
}

HWY_INLINE WordWeights weights_of(const float* levels, float scale, DType rounding) {
  const WordWeights exact = hn::LoadU(kOfWord, levels) * hn::Set(kOfWord, scale);
  if (rounding == DType::f32) return exact;
  return rounding == DType::bf16 ? through<Bf16>(exact) : through<hwy::float16_t>(exact);
}

HWY_INLINE void store_word(WordWeights x, float* to) { hn::StoreU(x, kOfWord, to); }
HWY_INLINE void store_word(WordWeights x, Bf16* to) {
  constexpr hn::Rebind<Bf16, decltype(kOfWord)> kNarrow;
  hn::StoreU(hn::DemoteTo(kNarrow, x), kNarrow, to);
}

template <class T>
HWY_INLINE void widen_words(const FourBits& format, Matrix words, int64_t first_column, Matrix to) {
  constexpr int64_t kPerWord = FourBits::kCodesPerWord;
  constexpr int64_t kLinesAhead = 4;
  const float* levels = values_of(format.levels).data();
  const auto shifts = hn::ShiftLeft<2>(hn::Iota(kCodes, 0));
  const int64_t run = format.run;
  const DType rounding = format.rounding;
  for (int64_t line = 0; line < to.height; ++line) {
    const uint32_t* codes = words.line<uint32_t>(line) + first_column / kPerWord;
    const uint32_t* scales = words.line<uint32_t>(line) + format.code_words() + first_column / run;
    // The processor does not foresee the short runs of a panel of columns.
    const int64_t ahead = line + kLinesAhead < to.height ? kLinesAhead * words.width : 0;
    hwy::Prefetch(scales + ahead);
    for (T *out = to.line<T>(line), *end = out + to.width; out < end; ++scales) {
      hwy::Prefetch(codes + ahead);
      const WordWeights lower = weights_of(levels, std::bit_cast<float>(*scales), rounding);
      const WordWeights upper = weights_of(levels + kPerWord, std::bit_cast<float>(*scales), rounding);
      for (const T* end_of_run = out + run; out < end_of_run; out += kPerWord, ++codes) {
        const auto own = (hn::Set(kCodes, *codes) >> shifts) & hn::Set(kCodes, 15);
        store_word(hn::TwoTablesLookupLanes(kOfWord, lower, upper, hn::IndicesFromVec(kOfWord, own)), out);
      }
    }
  }
}

HWY_FLATTEN void widen_four_bits(const FourBits& format, Matrix words, int64_t first_column, Matrix to) {
  with_element(to.dtype, [&]<class T>(T) HWY_ATTR {
    if (hn::MaxLanes(kOfWord) == FourBits::kCodesPerWord && format.run % FourBits::kCodesPerWord == 0)
      return widen_words<T>(format, words, first_column, to);
    std::array<float, kLanes> some{};
    for (int64_t line = 0; line < to.height; ++line) {
      each_vector(to.width, [&](int64_t i, auto n) HWY_ATTR {
        widen_line(format, words.line<uint32_t>(line), first_column + i,
                   std::span(some).first(std::min(kLanes, to.width - i)));
        store(load(some.data(), n), to.line<T>(line) + i, n);
      });
    }
  });
}

}  // namespace
}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tightfit::cpu::kernel {

HWY_EXPORT(widen_four_bits);
void widen_four_bits(const FourBits& format, Matrix words, int64_t first_column, Matrix to) {
  HWY_DYNAMIC_DISPATCH(widen_four_bits)(format, words, first_column, to);
}

}  // namespace tightfit::cpu::kernel
#endif
