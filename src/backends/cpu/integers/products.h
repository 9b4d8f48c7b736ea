// Quantises f32 matrices and multiplies them, on all threads. No result depends on the number of threads.
#pragma once

#include "backends/cpu/integers/quantised.h"

namespace tightfit::cpu {

void quantise(const Matrix& x, const Quantised& to);

// result = left right' + bias, where the bias may be null.
void multiply(const Quantised& left, const Quantised& right, const float* bias, const Matrix& result);
// result += left right'
void add_product(const Quantised& left, const Quantised& right, const Matrix& result);

}  // namespace tightfit::cpu
