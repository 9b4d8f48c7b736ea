#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/norm.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {
namespace {

struct Moments {
  float mean;
  float inverse_deviation;

  HWY_INLINE Floats normalise(Floats x) const { return (x - all(mean)) * all(inverse_deviation); }
};

// Two passes: some features of pretrained models are far from zero, and would cancel in one.
template <class T>
HWY_INLINE Moments moments(const T* x, int64_t width, float epsilon) {
  Floats total = all(0);
  each_vector(width, [&](int64_t i, auto n) HWY_ATTR { total = total + load(x + i, n); });
  const float mean = sum(total) / static_cast<float>(width);
  total = all(0);
  each_vector(width, [&](int64_t i, auto n) HWY_ATTR {
    const Floats centred = used(load(x + i, n) - all(mean), n, 0);
    total = hn::MulAdd(centred, centred, total);
  });
  return {mean, 1 / std::sqrt(sum(total) / static_cast<float>(width) + epsilon)};
}

HWY_FLATTEN void layer_norm(float epsilon, Matrix x, const float* scale, const float* shift, Matrix y) {
  with_element(x.dtype, [&]<class T>(T) HWY_ATTR {
    for (int64_t line = 0; line < x.height; ++line) {
      const T* from = x.line<T>(line);
      T* to = y.line<T>(line);
      const Moments m = moments(from, x.width, epsilon);
      each_vector(x.width, [=](int64_t i, auto n) HWY_ATTR {
        store(hn::MulAdd(m.normalise(load(from + i, n)), load(scale + i, n), load(shift + i, n)), to + i, n);
      });
    }
  });
}

HWY_FLATTEN void layer_norm_grad(float epsilon, Matrix dy, Matrix x, const float* scale, Matrix dx, float* dscale,
                                 float* dshift) {
  with_element(x.dtype, [&]<class T>(T) HWY_ATTR {
    for (int64_t line = 0; line < x.height; ++line) {
      const T* gradient = dy.line<T>(line);
      const T* from = x.line<T>(line);
      T* to = dx.line<T>(line);
      const Moments m = moments(from, x.width, epsilon);
      Floats total = all(0);
      Floats along_x = all(0);
      each_vector(x.width, [&](int64_t i, auto n) HWY_ATTR {
        const Floats g = load(gradient + i, n);
        const Floats by_scale = g * m.normalise(load(from + i, n));
        total = hn::MulAdd(g, load(scale + i, n), total);
        along_x = hn::MulAdd(by_scale, load(scale + i, n), along_x);
        store(load(dscale + i, n) + by_scale, dscale + i, n);
        store(load(dshift + i, n) + g, dshift + i, n);
      });
      const float mean = sum(total) / static_cast<float>(x.width);
      const float mean_along_x = sum(along_x) / static_cast<float>(x.width);
      each_vector(x.width, [=](int64_t i, auto n) HWY_ATTR {
        const Floats centred = hn::MulSub(load(gradient + i, n), load(scale + i, n), all(mean));
        const Floats projected = hn::NegMulAdd(m.normalise(load(from + i, n)), all(mean_along_x), centred);
        store(projected * all(m.inverse_deviation), to + i, n);
      });
    }
  });
}

template <class T>
HWY_INLINE float inverse_root_mean_square(const T* x, int64_t width, float epsilon) {
  Floats total = all(0);
  each_vector(width, [&](int64_t i, auto n) HWY_ATTR { total = hn::MulAdd(load(x + i, n), load(x + i, n), total); });
  return 1 / std::sqrt(sum(total) / static_cast<float>(width) + epsilon);
}

HWY_FLATTEN void rms_norm(const op::RmsNorm& op, Matrix x, const float* scale, Matrix y) {
  with_element(x.dtype, [&]<class T>(T) HWY_ATTR {
    for (int64_t line = 0; line < x.height; ++line) {
      const T* from = x.line<T>(line);
      T* to = y.line<T>(line);
      const float factor = inverse_root_mean_square(from, x.width, op.epsilon);
      each_vector(x.width, [=](int64_t i, auto n) HWY_ATTR {
        store(load(from + i, n) * all(factor) * (load(scale + i, n) + all(op.offset)), to + i, n);
      });
    }
  });
}

HWY_FLATTEN void rms_norm_grad(const op::RmsNorm& op, Matrix dy, Matrix x, const float* scale, Matrix dx,
                               float* dscale) {
  with_element(x.dtype, [&]<class T>(T) HWY_ATTR {
    for (int64_t line = 0; line < x.height; ++line) {
      const T* gradient = dy.line<T>(line);
      const T* from = x.line<T>(line);
      T* to = dx.line<T>(line);
      const float factor = inverse_root_mean_square(from, x.width, op.epsilon);
      Floats along_x = all(0);
      each_vector(x.width, [&](int64_t i, auto n) HWY_ATTR {
        const Floats by_scale = load(gradient + i, n) * load(from + i, n) * all(factor);
        along_x = hn::MulAdd(by_scale, load(scale + i, n) + all(op.offset), along_x);
        store(load(dscale + i, n) + by_scale, dscale + i, n);
      });
      const float share = sum(along_x) / static_cast<float>(x.width) * factor;
      each_vector(x.width, [=](int64_t i, auto n) HWY_ATTR {
        const Floats scaled = load(gradient + i, n) * (load(scale + i, n) + all(op.offset));
        store(hn::NegMulAdd(load(from + i, n), all(share), scaled) * all(factor), to + i, n);
      });
    }
  });
}

}  // namespace
}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tightfit::cpu::kernel {

HWY_EXPORT(layer_norm);
void layer_norm(float epsilon, Matrix x, const float* scale, const float* shift, Matrix y) {
  HWY_DYNAMIC_DISPATCH(layer_norm)(epsilon, x, scale, shift, y);
}

HWY_EXPORT(layer_norm_grad);
void layer_norm_grad(float epsilon, Matrix dy, Matrix x, const float* scale, Matrix dx, float* dscale, float* dshift) {
  HWY_DYNAMIC_DISPATCH(layer_norm_grad)(epsilon, dy, x, scale, dx, dscale, dshift);
}

HWY_EXPORT(rms_norm);
void rms_norm(const op::RmsNorm& op, Matrix x, const float* scale, Matrix y) {
  HWY_DYNAMIC_DISPATCH(rms_norm)(op, x, scale, y);
}

HWY_EXPORT(rms_norm_grad);
void rms_norm_grad(const op::RmsNorm& op, Matrix dy, Matrix x, const float* scale, Matrix dx, float* dscale) {
  HWY_DYNAMIC_DISPATCH(rms_norm_grad)(op, dy, x, scale, dx, dscale);
}

}  // namespace tightfit::cpu::kernel
#endif
