#include "backends/xla/discovery/tpu.h"

#include <vector>

#include "backends/xla/discovery/hardware.h"
#include "base/variables.h"
#include "base/wording.h"

namespace tightfit {
namespace {

std::optional<PluginFile> find_libtpu() {
  if (auto named = plugin_named_by("TIGHTFIT_PJRT_TPU")) return named;
  // This one is shared with other tools, and an image may leave it pointing at nothing.
  std::error_code ignored;
  if (auto named = plugin_named_by("TPU_LIBRARY_PATH"); named && is_regular_file(named->library, ignored)) return named;
  return installed_plugin("libtpu", "libtpu/libtpu.so");
}

}  // namespace

Finding survey_tpu_compiler() {
  Finding finding{.plugin = find_libtpu()};
  if (!finding.plugin) finding.obstacle = "libtpu is not installed.\nRun: pip install 'tightfit[tpu]'";
  return finding;
}

Finding survey_tpu() {
  Finding finding = survey_tpu_compiler();
  if (const TpuChips chips = find_tpu_chips(system_root()); chips.count > 0) {
    finding.hardware = counted(chips.count, "TPU " + chips.generation + " chip");
  } else {
    finding.obstacle =
        "this machine has no TPU chip.\n"
        "On Kaggle or Colab, choose a TPU as the accelerator. tightfit plan --device tpu:v5e-8 needs none.";
  }
  return finding;
}

std::unique_ptr<pjrt::Devices> attach_tpu(const pjrt::PluginRequest& request) {
  // Chips in a stand-in for /sys are no sign of being on Google Cloud.
  if (system_root() != "/") set_variable("TPU_SKIP_MDS_QUERY", "1");
  // On Kaggle these may hold the text of a failed look-up, which libtpu would refuse. One host needs neither.
  for (const char* name : {"TPU_WORKER_HOSTNAMES", "TPU_WORKER_ADDRS"}) {
    if (variable_text(name).starts_with("WARNING")) unset_variable(name);
  }
  // As JAX does, except that its telemetry is not turned on.
  set_variable_if_unset("GRPC_VERBOSITY", "ERROR");
  set_variable_if_unset("TPU_ML_PLATFORM", "tightfit");
  add_flag_to_variable("LIBTPU_INIT_ARGS", "xla_tpu_use_enhanced_launch_barrier", "true");
  return pjrt::attach(request, std::nullopt);
}

std::unique_ptr<pjrt::Devices> describe_tpu(pjrt::PluginRequest request, const TpuTarget& target) {
  set_variable("TPU_SKIP_MDS_QUERY", "1");
  // Compiling needs no chip, so it must neither take libtpu's lock nor be stopped by it.
  set_variable("ALLOW_MULTIPLE_LIBTPU_LOAD", "true");
  const auto& bounds = target.chips_per_host_bounds;
  request.options = {{"chips_per_host_bounds", std::vector<int64_t>(bounds.begin(), bounds.end())}};
  return pjrt::describe(request, {std::string(target.topology), target.memory_bytes, target.hosts});
}

}  // namespace tightfit
