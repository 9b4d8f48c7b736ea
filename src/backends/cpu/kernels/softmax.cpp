#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/softmax.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {
namespace {

// Far below this a probability would be a denormal, which makes the products that read it many times slower.
constexpr float kLeastExponent = -60;

// A NaN stays one.
HWY_INLINE Floats odds(Floats exponent) {
  return hn::IfThenZeroElse(exponent < all(kLeastExponent), exponential(exponent));
}

void add_to_softmax(std::span<const float> logits, SoftmaxSum& total) {
  const float* z = logits.data();
  Floats most = all(total.largest);
  each_vector(std::ssize(logits),
              [&](int64_t i, auto n) HWY_ATTR { most = hn::Max(most, used(load(z + i, n), n, total.largest)); });
  const float largest = hn::ReduceMax(kFloats, most);
  Floats sums = all(0);
  each_vector(std::ssize(logits),
              [&](int64_t i, auto n) HWY_ATTR { sums = sums + used(odds(load(z + i, n) - all(largest)), n, 0); });
  total = {largest, total.sum * std::exp(total.largest - largest) + sum(sums)};
}

void scaled_softmax(std::span<float> logits, float log_sum, float factor) {
  float* z = logits.data();
  each_vector(std::ssize(logits),
              [=](int64_t i, auto n) HWY_ATTR { store(all(factor) * odds(load(z + i, n) - all(log_sum)), z + i, n); });
}

}  // namespace
}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tightfit::cpu::kernel {

HWY_EXPORT(add_to_softmax);
void add_to_softmax(std::span<const float> logits, SoftmaxSum& total) {
  HWY_DYNAMIC_DISPATCH(add_to_softmax)(logits, total);
}

HWY_EXPORT(scaled_softmax);
void scaled_softmax(std::span<float> logits, float log_sum, float factor) {
  HWY_DYNAMIC_DISPATCH(scaled_softmax)(logits, log_sum, factor);
}

}  // namespace tightfit::cpu::kernel
#endif
