#include <span>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/update.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {
namespace {

float squared_norm(std::span<const float> x) {
  Floats total = all(0);
  each_vector(std::ssize(x), [&](int64_t i, auto n) HWY_ATTR {
    const Floats value = load(x.data() + i, n);
    total = hn::MulAdd(value, value, total);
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

HWY_EXPORT(squared_norm);
float squared_norm(std::span<const float> x) { return HWY_DYNAMIC_DISPATCH(squared_norm)(x); }

HWY_EXPORT(adamw);
void adamw(const AdamWStep& step, std::span<float> weight, float* gradient, float* first, float* second) {
  HWY_DYNAMIC_DISPATCH(adamw)(step, weight, gradient, first, second);
}

}  // namespace tightfit::cpu::kernel
#endif
