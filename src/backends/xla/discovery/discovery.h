// Finds a machine's accelerators and their plugins, and opens them.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "backends/xla/discovery/device_name.h"
#include "backends/xla/discovery/packages.h"

namespace tightfit {

// `auto` takes the first that has no obstacle, and else the cpu back end.
inline constexpr std::array kAcceleratorsByPreference = {pjrt::Platform::tpu, pjrt::Platform::cuda};

// What a machine has of one platform.
struct Finding {
  std::string hardware;  // such as "8 TPU v5e chips"; empty when there is none, and for xla-cpu
  std::optional<PluginFile> plugin;
  std::string obstacle;  // "what is lacking.\nWhat to do."; empty when the devices are worth opening
};

// Loads no plugin.
Finding survey(pjrt::Platform platform);

struct GpuMemory {
  // Whether XLA takes its whole pool at the start. Else other programs keep what it does not use, at the price of some
  // fragmentation.
  bool reserves = true;
  std::optional<size_t> most_bytes;  // of each GPU's pool
};

// `name` has a platform. Refuses an obstacle, and so loads libtpu only where that is safe. Any `ranks` all call this,
// one on each host.
std::unique_ptr<pjrt::Devices> open_devices(const DeviceName& name, GpuMemory gpu_memory, Ranks* ranks = nullptr);

}  // namespace tightfit
