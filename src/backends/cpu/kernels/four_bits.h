// The single-threaded kernel that widens 4-bit weights.
#pragma once

#include "backends/cpu/kernels/matrix.h"
#include "base/four_bits.h"

namespace tightfit::cpu::kernel {

// Fills `to`, which is f32 or bf16, with the weights of these lines from `first_column` on. That starts a run.
void widen_four_bits(const FourBits& format, Matrix words, int64_t first_column, Matrix to);

}  // namespace tightfit::cpu::kernel
