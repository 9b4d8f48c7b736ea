#pragma once

#include <memory>
#include <string>

#include "runtime/backend.h"

namespace tightfit {

struct CpuOptions {
  int threads = 1;
  // Fills each dead range of the arena with NaN, so that reading one spoils the result.
  bool poison_dead_memory = false;
  Ranks* ranks = nullptr;  // each is a device
};

std::unique_ptr<Backend> make_cpu_backend(const CpuOptions& options);

// Whether bf16 matmuls are native. Without them bf16 still works, widened to f32, but saves no time.
bool cpu_has_bf16();
// Whether products of int16 are faster here than those of f32. They work on every processor.
bool cpu_gains_by_int16();
// The vector instructions that the kernels use here, such as "AVX2".
std::string cpu_instruction_set();

}  // namespace tightfit
