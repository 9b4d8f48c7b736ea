#include <cstdint>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/kernels/elementwise.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tightfit::cpu::kernel::HWY_NAMESPACE {
namespace {

void convert(Matrix x, Matrix y) {
  with_element(x.dtype, [&]<class From>(From) HWY_ATTR {
    with_element(y.dtype, [&]<class To>(To) HWY_ATTR {
      const From* from = x.line<From>(0);
      To* to = y.line<To>(0);
      each_vector(x.size(), [=](int64_t i, auto n) HWY_ATTR { store(load(from + i, n), to + i, n); });
    });
  });
}

void add(Matrix a, Matrix b, Matrix y) {
  with_element(y.dtype, [&]<class T>(T) HWY_ATTR {
    const T* left = a.line<T>(0);
    const T* right = b.line<T>(0);
    T* to = y.line<T>(0);
    each_vector(y.size(),
                [=](int64_t i, auto n) HWY_ATTR { store(load(left + i, n) + load(right + i, n), to + i, n); });
  });
}

void scale(Matrix x, float factor, Matrix y) {
  with_element(y.dtype, [&]<class T>(T) HWY_ATTR {
    const T* from = x.line<T>(0);
    T* to = y.line<T>(0);
    each_vector(y.size(), [=](int64_t i, auto n) HWY_ATTR { store(load(from + i, n) * all(factor), to + i, n); });
  });
}

void rotate(const op::Rotate& op, Matrix x, Matrix angles, Matrix y) {
  const int64_t half = angles.width / 2;
  const int64_t size = angles.width + op.unturned;
  const float turn = op.backwards ? -1 : 1;
  with_element(y.dtype, [&]<class T>(T) HWY_ATTR {
    for (int64_t head = 0; head < x.size() / size; ++head) {
      const float* cosines = angles.line<float>(head * size / x.width);
      const T* from = x.line<T>(0) + head * size;
      T* to = y.line<T>(0) + head * size;
      each_vector(half, [=](int64_t i, auto n) HWY_ATTR {
        const Floats cosine = load(cosines + i, n);
        const Floats sine = load(cosines + half + i, n) * all(turn);
        const Floats first = load(from + i, n);
        const Floats second = load(from + half + i, n);
        store(hn::NegMulAdd(second, sine, first * cosine), to + i, n);
        store(hn::MulAdd(first, sine, second * cosine), to + half + i, n);
      });
      each_vector(op.unturned,
                  [=](int64_t i, auto n) HWY_ATTR { store(load(from + 2 * half + i, n), to + 2 * half + i, n); });
    }
  });
}

void add_scaled(Matrix x, float factor, Matrix y) {
  with_element(y.dtype, [&]<class T>(T) HWY_ATTR {
    const T* from = x.line<T>(0);
    T* to = y.line<T>(0);
    each_vector(y.size(), [=](int64_t i, auto n) HWY_ATTR {
      store(hn::MulAdd(load(from + i, n), all(factor), load(to + i, n)), to + i, n);
    });
  });
}

void dropout(float rate, Matrix x, const Key* keys, Matrix y) {
  with_element(y.dtype, [&]<class T>(T) HWY_ATTR {
    for (int64_t line = 0; line < x.height; ++line) {
      const DropoutMask mask(rate, keys[line], 0);
      const T* from = x.line<T>(line);
      T* to = y.line<T>(line);
      each_vector(x.width, [=](int64_t i, auto n) HWY_ATTR { store(load(from + i, n) * mask.at(i), to + i, n); });
    }
  });
}

void add_column_sums(Matrix x, int64_t first, std::span<float> totals) {
  with_element(x.dtype, [&]<class T>(T) HWY_ATTR {
    float* to = totals.data();
    for (int64_t line = 0; line < x.height; ++line) {
      const T* from = x.line<T>(line) + first;
      each_vector(std::ssize(totals),
                  [=](int64_t i, auto n) HWY_ATTR { store(load(to + i, n) + load(from + i, n), to + i, n); });
    }
  });
}

}  // namespace
}  // namespace tightfit::cpu::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tightfit::cpu::kernel {

HWY_EXPORT(convert);
void convert(Matrix x, Matrix y) { HWY_DYNAMIC_DISPATCH(convert)(x, y); }

HWY_EXPORT(add);
void add(Matrix a, Matrix b, Matrix y) { HWY_DYNAMIC_DISPATCH(add)(a, b, y); }

HWY_EXPORT(add_scaled);
void add_scaled(Matrix x, float factor, Matrix y) { HWY_DYNAMIC_DISPATCH(add_scaled)(x, factor, y); }

HWY_EXPORT(dropout);
void dropout(float rate, Matrix x, const Key* keys, Matrix y) { HWY_DYNAMIC_DISPATCH(dropout)(rate, x, keys, y); }

HWY_EXPORT(add_column_sums);
void add_column_sums(Matrix x, int64_t first, std::span<float> totals) {
  HWY_DYNAMIC_DISPATCH(add_column_sums)(x, first, totals);
}

HWY_EXPORT(scale);
void scale(Matrix x, float factor, Matrix y) { HWY_DYNAMIC_DISPATCH(scale)(x, factor, y); }

HWY_EXPORT(rotate);
void rotate(const op::Rotate& op, Matrix x, Matrix angles, Matrix y) { HWY_DYNAMIC_DISPATCH(rotate)(op, x, angles, y); }

}  // namespace tightfit::cpu::kernel
#endif
