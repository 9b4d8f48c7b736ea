// The GPUs that XLA can compile for without their being attached.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tightfit {

struct GpuCard {
  std::string_view name;
  int capability;  // 75 for compute capability 7.5
  int memory_mib;  // as the driver reports it
  int multiprocessors;
  int lanes;  // of f32, in a multiprocessor, as are the next two
  int threads;
  int shared_kib;
  int l2_mib;
  int gigabytes_per_second;
  double gigahertz;
};

struct GpuTarget {
  std::string_view name;  // as --device spells it
  GpuCard card;
  int count = 1;
};

std::span<const GpuTarget> gpu_targets();

// XLA's GpuTargetConfigProto, as text, under this release of CUDA.
std::string target_config(const GpuCard& card, int release);

}  // namespace tightfit
