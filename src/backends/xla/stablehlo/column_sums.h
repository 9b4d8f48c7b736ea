// Adds the sums of matrices' columns to running totals, as the gradients of biases and norms do.
// On a GPU each sum would take three small kernels, so all but the first are shared among a whole function's sums.
#pragma once

#include <vector>

#include "backends/xla/stablehlo/function.h"

namespace tightfit::stablehlo {

class ColumnSums {
 public:
  // Takes as many columns as `total` has, from `first` on. The result is only a promise, and must go through `kept`
  // before it is used.
  Tensor add(const Tensor& total, const Tensor& matrix, int64_t first = 0);
  // Returns any other tensor as it is.
  Tensor kept(const Tensor& promise);

 private:
  struct Sum {
    Tensor total;
    Tensor runs;  // the sums of runs of the matrix's lines; nameless once they are in the total
  };

  void finish(int64_t height);

  std::vector<Sum> sums_;
};

}  // namespace tightfit::stablehlo
