#pragma once

#include <cstdint>
#include <vector>

namespace tightfit::reference {

// Every type is held as doubles, which is exact for the integers, and nothing is rounded on the way.
struct Tensor {
  int64_t height = 0;
  int64_t width = 0;
  std::vector<double> values;

  double& operator()(int64_t line, int64_t column) { return values.at(line * width + column); }
  double operator()(int64_t line, int64_t column) const { return values.at(line * width + column); }
  int64_t integer(int64_t line, int64_t column) const { return static_cast<int64_t>((*this)(line, column)); }

  // Calls `visit(line, column)` for each element.
  template <class Visit>
  void each(Visit visit) const {
    for (int64_t line = 0; line < height; ++line) {
      for (int64_t column = 0; column < width; ++column) visit(line, column);
    }
  }
};

using Tensors = std::vector<Tensor>;

}  // namespace tightfit::reference
