#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/activation.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {
namespace {

struct Curve {
  Floats value;
  Floats slope;
};

// Abramowitz and Stegun's 7.1.26, within 1e-7 of the normal distribution. It shares its exponential with the slope.
HWY_INLINE Curve gelu(Floats x) {
  constexpr float kInverseRootTwo = 1 / std::numbers::sqrt2_v<float>;
  const Floats bell = exponential(x * x * all(-0.5F));
  const Floats t = all(1) / hn::MulAdd(hn::Abs(x), all(0.3275911F * kInverseRootTwo), all(1));
  Floats series = hn::MulAdd(t, all(1.061405429F / 2), all(-1.453152027F / 2));
  series = hn::MulAdd(series, t, all(1.421413741F / 2));
  series = hn::MulAdd(series, t, all(-0.284496736F / 2));
  series = hn::MulAdd(series, t, all(0.254829592F / 2));
  const Floats tail = series * t * bell;
  const Floats below = hn::IfNegativeThenElse(x, tail, all(1) - tail);
  return {x * below, hn::MulAdd(x * bell, all(std::numbers::inv_sqrtpi_v<float> * kInverseRootTwo), below)};
}

// x sigmoid(z), given z's slope by x.
HWY_INLINE Curve gated(Floats x, Floats z, Floats z_slope) {
  const Floats gate = all(1) / (all(1) + exponential(hn::Min(hn::Neg(z), all(80))));
  return {x * gate, hn::MulAdd(x * gate * (all(1) - gate), z_slope, gate)};
}

HWY_INLINE Curve gelu_tanh(Floats x) {
  constexpr float kLinear = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  const Floats cubic = x * x * all(0.044715F * kLinear);
  return gated(x, x * (cubic + all(kLinear)), hn::MulAdd(cubic, all(3), all(kLinear)));
}

// Written so that a NaN stays one, here and in tanh: the run must notice it.
HWY_INLINE Curve relu(Floats x) { return {hn::IfThenZeroElse(x < all(0), x), hn::IfThenElseZero(x > all(0), all(1))}; }

HWY_INLINE Curve tanh(Floats x) {
  const Floats value = hyperbolic_tangent(x);
  return {value, hn::NegMulAdd(value, value, all(1))};
}

template <class Body>
HWY_INLINE void with_curve(Activation kind, Body body) {
  switch (kind) {
    case Activation::gelu:
      return body([](Floats x) HWY_ATTR { return gelu(x); });
    case Activation::gelu_tanh:
      return body([](Floats x) HWY_ATTR { return gelu_tanh(x); });
    case Activation::relu:
      return body([](Floats x) HWY_ATTR { return relu(x); });
    case Activation::silu:
      return body([](Floats x) HWY_ATTR { return gated(x, x, all(1)); });
    case Activation::tanh:
      return body([](Floats x) HWY_ATTR { return tanh(x); });
  }
}

HWY_FLATTEN void activate(Activation kind, Matrix x, Matrix y) {
  with_element(x.dtype, [&]<class T>(T) HWY_ATTR {
    with_curve(kind, [&](auto curve) HWY_ATTR {
      const T* from = x.line<T>(0);
      T* to = y.line<T>(0);
      each_vector(x.size(), [=](int64_t i, auto n) HWY_ATTR { store(curve(load(from + i, n)).value, to + i, n); });
    });
  });
}

HWY_FLATTEN void activate_grad(Activation kind, Matrix dy, Matrix x, Matrix dx) {
  with_element(x.dtype, [&]<class T>(T) HWY_ATTR {
    with_curve(kind, [&](auto curve) HWY_ATTR {
      const T* gradient = dy.line<T>(0);
      const T* from = x.line<T>(0);
      T* to = dx.line<T>(0);
      each_vector(x.size(), [=](int64_t i, auto n)
                                HWY_ATTR { store(load(gradient + i, n) * curve(load(from + i, n)).slope, to + i, n); });
    });
  });
}

HWY_FLATTEN void gate(Activation kind, Matrix gates, Matrix x, Matrix y) {
  with_element(x.dtype, [&]<class T>(T) HWY_ATTR {
    with_curve(kind, [&](auto curve) HWY_ATTR {
      const T* left = gates.line<T>(0);
      const T* right = x.line<T>(0);
      T* to = y.line<T>(0);
      each_vector(x.size(), [=](int64_t i, auto n)
                                HWY_ATTR { store(curve(load(left + i, n)).value * load(right + i, n), to + i, n); });
    });
  });
}

HWY_FLATTEN void gate_grad(Activation kind, Matrix dy, Matrix gates, Matrix x, Matrix dgates, Matrix dx) {
  with_element(x.dtype, [&]<class T>(T) HWY_ATTR {
    with_curve(kind, [&](auto curve) HWY_ATTR {
      each_vector(x.size(), [=](int64_t i, auto n) HWY_ATTR {
        const Floats gradient = load(dy.line<T>(0) + i, n);
        const Curve at = curve(load(gates.line<T>(0) + i, n));
        store(gradient * load(x.line<T>(0) + i, n) * at.slope, dgates.line<T>(0) + i, n);
        store(gradient * at.value, dx.line<T>(0) + i, n);
      });
    });
  });
}

}  // namespace
}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tightfit::cpu::kernel {

HWY_EXPORT(activate);
void activate(Activation kind, Matrix x, Matrix y) { HWY_DYNAMIC_DISPATCH(activate)(kind, x, y); }

HWY_EXPORT(activate_grad);
void activate_grad(Activation kind, Matrix dy, Matrix x, Matrix dx) {
  HWY_DYNAMIC_DISPATCH(activate_grad)(kind, dy, x, dx);
}

HWY_EXPORT(gate);
void gate(Activation kind, Matrix gates, Matrix x, Matrix y) { HWY_DYNAMIC_DISPATCH(gate)(kind, gates, x, y); }

HWY_EXPORT(gate_grad);
void gate_grad(Activation kind, Matrix dy, Matrix gates, Matrix x, Matrix dgates, Matrix dx) {
  HWY_DYNAMIC_DISPATCH(gate_grad)(kind, dy, gates, x, dgates, dx);
}

}  // namespace tightfit::cpu::kernel
#endif
