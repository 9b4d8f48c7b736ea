#include "backends/xla/discovery/discovery.h"

#include "backends/xla/discovery/cuda.h"
#include "backends/xla/discovery/tpu.h"
#include "backends/xla/pjrt/faults.h"
#include "base/cache_folder.h"
#include "base/error.h"

namespace tightfit {
namespace {

using pjrt::Platform;

Finding survey_xla_cpu() {
  Finding finding{.plugin = plugin_named_by("TIGHTFIT_PJRT_CPU")};
  if (!finding.plugin) finding.plugin = installed_plugin("xla_cpu_pjrt", "xla_plugins/xla_cpu_pjrt/xla_cpu_pjrt.so");
  if (!finding.plugin) finding.obstacle = "XLA's CPU plugin is not installed.\nRun: pip install 'tightfit[xla-cpu]'";
  return finding;
}

pjrt::PluginRequest request_for(const DeviceName& name, const Finding& finding, Ranks* ranks = nullptr) {
  if (!finding.obstacle.empty()) {
    refuse("--device {}: {}", name.kind(), finding.obstacle);
  }
  const auto& [library, origin] = *finding.plugin;
  if (std::error_code ignored; !is_regular_file(library, ignored)) {
    refuse("{}: there is no file {}.\nName the plugin's shared library, or unset the variable.", origin,
           library.string());
  }
  return {.platform = *name.platform, .library = library, .cache = cache_folder(), .ranks = ranks};
}

}  // namespace

Finding survey(Platform platform) {
  if (platform == Platform::cpu) return survey_xla_cpu();
  return platform == Platform::tpu ? survey_tpu() : survey_cuda().finding;
}

std::unique_ptr<pjrt::Devices> open_devices(const DeviceName& name, GpuMemory gpu_memory, Ranks* ranks) {
  if (name.tpu_target != nullptr) return describe_tpu(request_for(name, survey_tpu_compiler()), *name.tpu_target);
  if (name.gpu_target != nullptr) {
    const CudaSurvey cuda = survey_cuda_compiler(*name.gpu_target);
    return describe_gpus(request_for(name, cuda.finding), cuda, *name.gpu_target);
  }
  if (name.platform == Platform::tpu) return attach_tpu(request_for(name, survey_tpu(), ranks));
  if (name.platform == Platform::cuda) {
    const CudaSurvey cuda = survey_cuda();
    pjrt::PluginRequest request = request_for(name, cuda.finding, ranks);
    request.options = prepare_cuda(cuda, name.count, gpu_memory, ranks);
    return pjrt::attach(request, name.count);
  }
  pjrt::PluginRequest request = request_for(name, survey_xla_cpu());
  request.options = {{"cpu_device_count", int64_t{name.count.value_or(1)}}};
  return pjrt::attach(request, name.count);
}

}  // namespace tightfit
