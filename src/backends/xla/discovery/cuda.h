// NVIDIA's GPUs, through JAX's plugin for CUDA 12 or 13.
#pragma once

#include <optional>

#include "backends/xla/discovery/cuda_driver.h"
#include "backends/xla/discovery/discovery.h"

namespace tightfit {

struct CudaSurvey {
  Finding finding;
  CudaDriver driver;
  int release = 12;  // of CUDA, whose libraries the plugin wants
};

CudaSurvey survey_cuda();
// The plugin alone, for GPUs that are not attached.
CudaSurvey survey_cuda_compiler(const GpuTarget& target);

// After a survey with no obstacle: loads NVIDIA's libraries, tells XLA where NVIDIA's compiler is, and returns the
// client's options for the first `count` GPUs, or for all.
pjrt::Options prepare_cuda(const CudaSurvey& survey, std::optional<int> count, GpuMemory gpu_memory,
                           const Ranks* ranks = nullptr);

std::unique_ptr<pjrt::Devices> describe_gpus(pjrt::PluginRequest request, const CudaSurvey& survey,
                                             const GpuTarget& target);

}  // namespace tightfit
