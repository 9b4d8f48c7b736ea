#include <limits>
#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/update.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {
namespace {

void round_to_bf16(std::span<const float> x, Key key, int64_t first, Matrix y) {
  Bf16* to = y.line<Bf16>(0);
  each_vector(std::ssize(x), [=](int64_t i, auto n) HWY_ATTR {
    const Floats value = load(x.data() + i, n);
    const auto bits = hn::BitCast(kWords, value) + hn::ShiftRight<16>(mixed(key, static_cast<uint32_t>(first + i)));
    const Floats cut = hn::BitCast(kFloats, bits & hn::Set(kWords, 0xffff0000U));
    const Floats nan = all(std::numeric_limits<float>::quiet_NaN());
    store(hn::IfThenElse(hn::IsNaN(value), nan, cut), to + i, n);
  });
}

float squared_norm(Matrix x) {
  Floats total = all(0);
  with_element(x.dtype, [&]<class T>(T) HWY_ATTR {
    const T* from = x.line<T>(0);
    each_vector(x.size(), [&](int64_t i, auto n) HWY_ATTR {
      const Floats value = load(from + i, n);
      total = hn::MulAdd(value, value, total);
    });
  });
  return sum(total);
}

void adamw(const AdamWStep& step, std::span<float> weight, float* gradient, float* first, float* second) {
  each_vector(std::ssize(weight), [=](int64_t i, auto n) HWY_ATTR {
    const Floats g = load(gradient + i, n) * all(step.gradient_scale);
    const Floats m = hn::MulAdd(g - load(first + i, n), all(step.first_share), load(first + i, n));
    const Floats v = hn::MulAdd(hn::MulSub(g, g, load(second + i, n)), all(step.second_share), load(second + i, n));
    const Floats direction = m / hn::MulAdd(hn::Sqrt(v), all(step.second_correction), all(step.epsilon));
    const Floats decayed = load(weight.data() + i, n) * all(step.decay);
    store(hn::NegMulAdd(direction, all(step.step_size), decayed), weight.data() + i, n);
    store(all(0), gradient + i, n);
    store(m, first + i, n);
    store(v, second + i, n);
  });
}

}  // namespace
}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tightfit::cpu::kernel {

HWY_EXPORT(round_to_bf16);
void round_to_bf16(std::span<const float> x, Key key, int64_t first, Matrix y) {
  HWY_DYNAMIC_DISPATCH(round_to_bf16)(x, key, first, y);
}

HWY_EXPORT(squared_norm);
float squared_norm(Matrix x) { return HWY_DYNAMIC_DISPATCH(squared_norm)(x); }

HWY_EXPORT(adamw);
void adamw(const AdamWStep& step, std::span<float> weight, float* gradient, float* first, float* second) {
  HWY_DYNAMIC_DISPATCH(adamw)(step, weight, gradient, first, second);
}

}  // namespace tightfit::cpu::kernel
#endif
