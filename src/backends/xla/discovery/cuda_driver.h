// NVIDIA's driver, asked directly, since which plugin to load depends on its answers.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace tightfit {

struct Gpu {
  std::string name;
  int capability = 0;  // 75 for compute capability 7.5
};

struct CudaDriver {
  void* library = nullptr;  // never unloaded
  int version = 0;          // of the newest CUDA that it runs: 12040 for 12.4
  std::string failure;      // the name of its error, when it would not start
  std::vector<Gpu> gpus;    // those that CUDA_VISIBLE_DEVICES leaves
};

// Nothing when it is not installed.
std::optional<CudaDriver> load_cuda_driver(const Path& root);

struct GpuBytes {
  size_t free = 0;  // that no program holds
  size_t total = 0;
};

// Zeros when the driver cannot say.
GpuBytes memory_of(const CudaDriver& driver, int gpu);

}  // namespace tightfit
