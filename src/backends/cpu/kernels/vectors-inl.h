// Helpers for the kernels. Highway includes this once for each instruction set, hence the toggling guard.
#if defined(TIGHTFIT_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TIGHTFIT_VECTORS_INL_H
#undef TIGHTFIT_VECTORS_INL_H
#else
#define TIGHTFIT_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include "backends/cpu/kernels/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Bf16 = hwy::bfloat16_t;
using Floats = hn::Vec<hn::ScalableTag<float>>;
inline constexpr hn::ScalableTag<float> kFloats;
inline constexpr hn::Rebind<Bf16, hn::ScalableTag<float>> kHalves;
inline constexpr hn::ScalableTag<uint32_t> kWords;
inline constexpr auto kLanes = static_cast<int64_t>(hn::MaxLanes(kFloats));

// How much of a vector is in use: all of it, or a count of lanes. Unused lanes load as zeros.
struct Whole {};

HWY_INLINE Floats all(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Floats load(const float* from, Whole /*lanes*/) { return hn::LoadU(kFloats, from); }
HWY_INLINE Floats load(const float* from, size_t lanes) { return hn::LoadN(kFloats, from, lanes); }
HWY_INLINE Floats load(const Bf16* from, Whole /*lanes*/) { return hn::PromoteTo(kFloats, hn::LoadU(kHalves, from)); }
HWY_INLINE Floats load(const Bf16* from, size_t lanes) {
  return hn::PromoteTo(kFloats, hn::LoadN(kHalves, from, lanes));
}
HWY_INLINE void store(Floats v, float* to, Whole /*lanes*/) { hn::StoreU(v, kFloats, to); }
HWY_INLINE void store(Floats v, float* to, size_t lanes) { hn::StoreN(v, kFloats, to, lanes); }
HWY_INLINE void store(Floats v, Bf16* to, Whole /*lanes*/) { hn::StoreU(hn::DemoteTo(kHalves, v), kHalves, to); }
HWY_INLINE void store(Floats v, Bf16* to, size_t lanes) { hn::StoreN(hn::DemoteTo(kHalves, v), kHalves, to, lanes); }

// `v`, with `rest` in the unused lanes.
HWY_INLINE Floats used(Floats v, Whole /*lanes*/, float /*rest*/) { return v; }
HWY_INLINE Floats used(Floats v, size_t lanes, float rest) {
  return hn::IfThenElse(hn::FirstN(kFloats, lanes), v, all(rest));
}
HWY_INLINE float sum(Floats v) { return hn::ReduceSum(kFloats, v); }

// e to the x, for x below 88, within 3e-7 of its value. A NaN stays one. It takes half the instructions of Highway's,
// which also serves denormal results.
HWY_INLINE Floats exponential(Floats x) {
  // Adding this rounds to a whole number, and leaves that number with a float's exponent bias in the lowest bits.
  const Floats shifter = all(0x1.8p23F + 127);
  const Floats shifted = hn::MulAdd(x, all(1.44269504F), shifter);
  const Floats power = shifted - shifter;
  // ln 2 in two parts, the first of which multiplies exactly.
  const Floats rest = hn::NegMulAdd(power, all(-2.12194440e-4F), hn::NegMulAdd(power, all(0.693359375F), x));
  Floats series = hn::MulAdd(rest, all(1.0F / 720), all(1.0F / 120));
  series = hn::MulAdd(series, rest, all(1.0F / 24));
  series = hn::MulAdd(series, rest, all(1.0F / 6));
  series = hn::MulAdd(series, rest, all(0.5F));
  series = hn::MulAdd(series, rest, all(1));
  series = hn::MulAdd(series, rest, all(1));
  const Floats scale = hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(kWords, shifted)));
  return hn::IfThenZeroElse(x < all(-87), series * scale);
}

// Unlike Highway's, it keeps a NaN.
HWY_INLINE Floats hyperbolic_tangent(Floats x) { return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(kFloats, x)); }

// Calls `body(offset, lanes)` over `count` elements.
template <class Body>
HWY_INLINE void each_vector(int64_t count, Body body) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) body(i, Whole{});
  if (i < count) body(i, static_cast<size_t>(count - i));
}

// Calls `body` with a value of the element type.
template <class Body>
HWY_INLINE void with_element(DType dtype, Body body) {
  if (dtype == DType::bf16) {
    body(Bf16{});
  } else {
    body(float{});
  }
}

// `mix` of base/random.h on a vector of elements from `first_element`.
HWY_INLINE hn::Vec<hn::ScalableTag<uint32_t>> mixed(Key key, uint32_t first_element) {
  const auto word = [](uint32_t value) HWY_ATTR { return hn::Set(kWords, value); };
  auto x = word(key.low + first_element * kMixStride) + hn::Iota(kWords, 0) * word(kMixStride);
  x = (x ^ hn::ShiftRight<16>(x)) * word(kMixFirst);
  x = (x ^ hn::ShiftRight<15>(x) ^ word(key.high)) * word(kMixSecond);
  return x ^ hn::ShiftRight<16>(x);
}

// Factors of 0 or 1 / (1 - rate).
class DropoutMask {
 public:
  DropoutMask(float rate, Key key, uint32_t first_element)
      : key_(key), first_element_(first_element), threshold_(drop_threshold(rate)), scale_(1 / (1 - rate)) {}

  HWY_INLINE Floats at(int64_t offset) const {
    const auto dropped = mixed(key_, first_element_ + static_cast<uint32_t>(offset)) < hn::Set(kWords, threshold_);
    return hn::IfThenZeroElse(hn::RebindMask(kFloats, dropped), all(scale_));
  }

 private:
  Key key_;
  uint32_t first_element_;
  uint32_t threshold_;
  float scale_;
};

}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
