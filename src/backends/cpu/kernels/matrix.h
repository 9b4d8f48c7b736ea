#pragma once

#include <cstddef>
#include <cstdint>

#include "base/arithmetic.h"
#include "base/dtype.h"

namespace tightfit::cpu {

// A view of row-major memory.
struct Matrix {
  std::byte* data = nullptr;
  DType dtype = DType::f32;
  int64_t height = 0;
  int64_t width = 0;

  int64_t size() const { return height * width; }
  size_t bytes() const { return static_cast<size_t>(size()) * size_of(dtype); }
  template <class T>
  T* line(int64_t index) const {
    return reinterpret_cast<T*>(data) + index * width;
  }
  Matrix lines(int64_t first, int64_t count) const {
    return {data + static_cast<size_t>(first * width) * size_of(dtype), dtype, count, width};
  }
  // A run of the elements, as one line.
  Matrix elements(int64_t first, int64_t count) const {
    return {data + static_cast<size_t>(first) * size_of(dtype), dtype, 1, count};
  }
};

}  // namespace tightfit::cpu
