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

// Moves the moments, and gives Adam's direction without its first bias correction.
HWY_INLINE Floats move_moments(const MomentStep& step, Floats gradient, Floats& m, Floats& v) {
  const Floats g = gradient * all(step.gradient_scale);
  m = hn::MulAdd(g - m, all(step.first_share), m);
  v = hn::MulAdd(hn::MulSub(g, g, v), all(step.second_share), v);
  return m / hn::MulAdd(hn::Sqrt(v), all(step.second_correction), all(step.epsilon));
}

// `stepped(weight, direction)` gives the new weight.
template <class Stepped>
HWY_INLINE void take_step(MomentStep step, State state, Stepped stepped) {
  each_vector(state.size, [=](int64_t i, auto n) HWY_ATTR {
    Floats m = load(state.first + i, n);
    Floats v = load(state.second + i, n);
    const Floats direction = move_moments(step, load(state.gradient + i, n), m, v);
    store(stepped(load(state.weight + i, n), direction), state.weight + i, n);
    store(all(0), state.gradient + i, n);
    store(m, state.first + i, n);
    store(v, state.second + i, n);
  });
}

void adamw(const AdamWStep& step, State state) {
  take_step(step.moments, state, [=](Floats weight, Floats direction) HWY_ATTR {
    return hn::NegMulAdd(direction, all(step.step_size), weight * all(step.decay));
  });
}

HWY_INLINE Floats lamb_update(const LambStep& step, Floats weight, Floats direction) {
  return hn::MulAdd(direction, all(step.first_correction), weight * all(step.weight_decay));
}

LambNorms lamb_norms(const LambStep& step, State state) {
  Floats of_weight = all(0);
  Floats of_update = all(0);
  each_vector(state.size, [&](int64_t i, auto n) HWY_ATTR {
    Floats m = load(state.first + i, n);
    Floats v = load(state.second + i, n);
    const Floats weight = load(state.weight + i, n);
    const Floats update = lamb_update(step, weight, move_moments(step.moments, load(state.gradient + i, n), m, v));
    of_weight = hn::MulAdd(weight, weight, of_weight);
    of_update = hn::MulAdd(update, update, of_update);
  });
  return {sum(of_weight), sum(of_update)};
}

void lamb(const LambStep& step, float step_size, State state) {
  take_step(step.moments, state, [=](Floats weight, Floats direction) HWY_ATTR {
    return hn::NegMulAdd(lamb_update(step, weight, direction), all(step_size), weight);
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
void adamw(const AdamWStep& step, State state) { HWY_DYNAMIC_DISPATCH(adamw)(step, state); }

HWY_EXPORT(lamb_norms);
LambNorms lamb_norms(const LambStep& step, State state) { return HWY_DYNAMIC_DISPATCH(lamb_norms)(step, state); }

HWY_EXPORT(lamb);
void lamb(const LambStep& step, float step_size, State state) { HWY_DYNAMIC_DISPATCH(lamb)(step, step_size, state); }

}  // namespace tightfit::cpu::kernel
#endif
