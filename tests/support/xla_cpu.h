#pragma once

#include "backends/xla/xla_backend.h"
#include "plugins.h"

namespace tightfit {

inline std::unique_ptr<Backend> xla_cpu(int devices, const Path& cache = {}, const Path& dump_folder = {},
                                        std::optional<stablehlo::Products> products = {}) {
  const pjrt::PluginRequest request{pjrt::Platform::cpu, cpu_plugin(), {{"cpu_device_count", int64_t{devices}}}, cache};
  return make_xla_backend(pjrt::attach(request, devices),
                          {.threads = 2, .dump_folder = dump_folder, .products = products});
}

}  // namespace tightfit
