#include "backends/xla/discovery/cuda.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <vector>

#include "backends/xla/discovery/cuda_libraries.h"
#include "backends/xla/discovery/hardware.h"
#include "backends/xla/pjrt/faults.h"
#include "base/error.h"
#include "base/sizes.h"
#include "base/variables.h"
#include "base/wording.h"
#include "ranks/ranks.h"

namespace tightfit {
namespace {

constexpr const char* kPluginVariable = "TIGHTFIT_PJRT_CUDA";

// Of the free memory. The rest is for NCCL, cuBLAS and the kernels' code, which XLA's allocator does not serve.
constexpr double kPoolShare = 0.9;
// About what a process's context takes of an idle GPU, at most.
constexpr size_t kContextBytes = 512 * kMebibyte;
// The plugin rounds its pool down, and its fraction is a float.
constexpr size_t kPoolRounding = 2 * kMebibyte;

std::optional<PluginFile> plugin_for(int release) {
  return installed_plugin(fmt::format("jax_cuda{}_pjrt", release),
                          fmt::format("jax_plugins/xla_cuda{}/xla_cuda_plugin.so", release));
}

std::string cuda_version(const CudaDriver& driver) {
  return fmt::format("{}.{}", driver.version / 1000, driver.version % 1000 / 10);
}

// Why this release cannot run here, or "".
std::string objection_to(int release, const CudaDriver& driver) {
  if (driver.version < 1000 * release) {
    return fmt::format("NVIDIA's driver is for CUDA {}, too old for CUDA {}", cuda_version(driver), release);
  }
  const int least_capability = release == 13 ? 75 : 52;
  for (const Gpu& gpu : driver.gpus) {
    if (gpu.capability < least_capability) return fmt::format("the {} is too old for CUDA {}", gpu.name, release);
  }
  return "";
}

// The wheels of the two releases put cuDNN and NCCL in the same files, so those of one would break a PyTorch of the
// other.
std::string how_to_install(const CudaDriver& driver) {
  if (!has_cuda_wheels(13)) return "Run: pip install 'tightfit[cuda]'";
  if (objection_to(13, driver).empty()) return "Run: pip install 'tightfit[cuda13]'";
  return pjrt::install_apart("jax-cuda12-plugin[with-cuda]");
}

// The newer that can run, unless the other is better equipped.
int choose_release(const CudaDriver& driver, const std::optional<PluginFile>& named) {
  if (named && named->library.parent_path().filename() == "xla_cuda13") return 13;
  if (named && named->library.parent_path().filename() == "xla_cuda12") return 12;
  if (!named && !plugin_for(13)) return 12;
  if (!named && !plugin_for(12)) return 13;
  return objection_to(13, driver).empty() && (has_cuda_wheels(13) || !has_cuda_wheels(12)) ? 13 : 12;
}

std::string hardware_of(const CudaDriver& driver) {
  std::map<std::string, int> counts;
  for (const Gpu& gpu : driver.gpus) ++counts[gpu.name];
  std::string text;
  for (const auto& [name, count] : counts) text += fmt::format("{} x {}, ", count, name);
  return text + "driver for CUDA " + cuda_version(driver);
}

// Fills in the hardware and the driver, and returns the obstacle if there is no GPU to use.
std::string find_gpus(CudaSurvey& survey) {
  if (!has_nvidia_gpu(system_root())) {
    return "this machine has no NVIDIA GPU.\n"
           "On Kaggle or Colab, choose a GPU as the accelerator. Start a container with --gpus all. tightfit plan "
           "--device cuda:t4 needs none.";
  }
  const std::optional<std::string> visible = variable("CUDA_VISIBLE_DEVICES");
  if (visible && (visible->empty() || visible->starts_with('-'))) {
    return fmt::format("CUDA_VISIBLE_DEVICES is {}, which hides every GPU.\nUnset it.", in_quotes(*visible));
  }
  survey.finding.hardware = "an NVIDIA GPU";
  const std::optional<CudaDriver> driver = load_cuda_driver(system_root());
  if (!driver) {
    return "NVIDIA's driver (libcuda.so.1) is not installed.\n"
           "Install version 525 or later, or start the container with --gpus all.";
  }
  if (driver->gpus.empty()) {
    return fmt::format("NVIDIA's driver offers no GPU{}.\nCheck that nvidia-smi works{}.",
                       driver->failure.empty() ? "" : " (" + driver->failure + ")",
                       visible ? ", and that CUDA_VISIBLE_DEVICES names one of its GPUs" : "");
  }
  survey.driver = *driver;
  survey.finding.hardware = hardware_of(*driver);
  return "";
}

std::string obstacle_to_plugin(const CudaSurvey& survey) {
  if (const std::string objection = objection_to(12, survey.driver); !objection.empty()) {
    return objection + (survey.driver.version < 12'000 ? ".\nInstall version 525 or later."
                                                       : ".\nLeave it out of CUDA_VISIBLE_DEVICES.");
  }
  if (!survey.finding.plugin)
    return fmt::format("XLA's CUDA plugin is not installed.\n{}", how_to_install(survey.driver));
  if (const std::string objection = objection_to(survey.release, survey.driver); !objection.empty()) {
    return fmt::format("{}, which the plugin ({}) needs.\n{}", objection, survey.finding.plugin->origin,
                       how_to_install(survey.driver));
  }
  return "";
}

// In double quotes, as XLA_FLAGS takes a value that may hold spaces.
std::string quoted_for_xla(const std::string& value) {
  std::string text = "\"";
  for (const char letter : value) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return text + '"';
}

void load_libraries(const CudaSurvey& survey, bool several_gpus) {
  const std::vector<std::string> failures = preload_cuda_libraries(survey.release, several_gpus);
  // A plugin that the user built may bring its own.
  if (!failures.empty() && survey.finding.plugin->origin != kPluginVariable) {
    fail("--device cuda: NVIDIA's libraries for CUDA {} cannot be loaded:\n  {}\n{}", survey.release,
         fmt::join(failures, "\n  "), pjrt::install_apart(fmt::format("jax-cuda{}-plugin[with-cuda]", survey.release)));
  }
  if (const std::optional<Path> folder = cuda_data_folder(survey.release)) {
    add_flag_to_variable("XLA_FLAGS", "xla_gpu_cuda_data_dir", quoted_for_xla(*folder));
  }
  // No CUDA graphs. The blocks share their programs, so each call has new addresses, and would be recorded again.
  add_flag_to_variable("XLA_FLAGS", "xla_gpu_enable_command_buffer", "");
  // Else XLA undoes our rounding to 16 bits, and passes f32 tensors between its kernels.
  add_flag_to_variable("XLA_FLAGS", "xla_allow_excess_precision", "false");
}

CudaSurvey with_plugin(CudaSurvey survey) {
  const std::optional<PluginFile> named = plugin_named_by(kPluginVariable);
  survey.release = choose_release(survey.driver, named);
  survey.finding.plugin = named ? named : plugin_for(survey.release);
  if (survey.finding.obstacle.empty()) survey.finding.obstacle = obstacle_to_plugin(survey);
  return survey;
}

// The plugin takes its fraction of the whole memory, even where a notebook already holds part of it.
double pool_fraction(const CudaDriver& driver, int gpus, std::optional<size_t> most_bytes) {
  double allowed = kPoolShare;
  double wanted = 0;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    const GpuBytes bytes = memory_of(driver, gpu);
    if (bytes.total == 0) return allowed;
    const auto total = static_cast<double>(bytes.total);
    allowed = std::min(allowed, kPoolShare * static_cast<double>(bytes.free) / total);
    wanted = std::max(wanted, most_bytes ? static_cast<double>(*most_bytes + kPoolRounding) / total : 1);
  }
  return std::min(allowed, wanted);
}

}  // namespace

CudaSurvey survey_cuda() {
  CudaSurvey survey;
  survey.finding.obstacle = find_gpus(survey);
  return with_plugin(std::move(survey));
}

CudaSurvey survey_cuda_compiler(const GpuTarget& target) {
  return with_plugin(
      {.driver = {.version = 13'000, .gpus = {{std::string(target.card.name), target.card.capability}}}});
}

pjrt::Options prepare_cuda(const CudaSurvey& survey, std::optional<int> count, GpuMemory gpu_memory,
                           const Ranks* ranks) {
  const int available = static_cast<int>(survey.driver.gpus.size());
  const int used = count.value_or(available);
  if (used > available) {
    refuse("--device cuda:{}: this process sees only {}.\nPass --device cuda to use what there is.", used,
           counted(available, "GPU"));
  }
  load_libraries(survey, used > 1 || ranks != nullptr);

  std::vector<int64_t> visible(used);
  std::iota(visible.begin(), visible.end(), 0);
  pjrt::Options options = {
      {"visible_devices", visible},
      {"memory_fraction", static_cast<float>(pool_fraction(survey.driver, used, gpu_memory.most_bytes))},
      {"preallocate", gpu_memory.reserves}};
  if (ranks == nullptr) return options;
  // Hosts that shared out the tuning of kernels would wait for ever for one that has the program in its cache.
  add_flag_to_variable("XLA_FLAGS", "xla_gpu_shard_autotuning", "false");
  options.insert(options.end(), {{"node_id", int64_t{ranks->rank()}}, {"num_nodes", int64_t{ranks->size()}}});
  return options;
}

std::unique_ptr<pjrt::Devices> describe_gpus(pjrt::PluginRequest request, const CudaSurvey& survey,
                                             const GpuTarget& target) {
  load_libraries(survey, false);
  // There is nothing to time kernels on. From Ampere on, plugin 0.7 would refuse to choose them untimed.
  add_flag_to_variable("XLA_FLAGS", "xla_gpu_autotune_level", "0");
  // No plugin is loaded without it for absent devices, in case it turns out to be libtpu.
  set_variable("TPU_SKIP_MDS_QUERY", "1");
  const GpuCard& card = target.card;
  request.options = {{"target_config", target_config(card, survey.release)},
                     {"topology", fmt::format("1x1x{}", target.count)}};
  const auto free_bytes = static_cast<double>(card.memory_mib * kMebibyte - kContextBytes);
  return pjrt::describe(request, {.name = std::string(target.name),
                                  .memory_bytes = static_cast<size_t>(kPoolShare * free_bytes),
                                  .gpu_name = std::string(card.name),
                                  .capability = card.capability});
}

}  // namespace tightfit
