// The values of --device.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "backends/xla/discovery/gpu_targets.h"
#include "backends/xla/pjrt/devices.h"

namespace tightfit {

// A TPU that libtpu can compile for without its being attached.
struct TpuTarget {
  std::string_view name;
  std::string_view topology;
  std::array<int64_t, 3> chips_per_host_bounds;
  size_t memory_bytes;  // of each device
  int hosts = 1;
};

struct DeviceName {
  bool automatic = false;
  std::optional<pjrt::Platform> platform;  // none for "auto" and "cpu"
  std::optional<int> count;
  const TpuTarget* tpu_target = nullptr;
  const GpuTarget* gpu_target = nullptr;

  // Whether it stands for devices that can only be planned for.
  bool is_absent() const { return tpu_target != nullptr || gpu_target != nullptr; }
  // As a message names it, without a count.
  std::string_view kind() const;
};

// Refuses what names no device, with a suggestion.
DeviceName parse_device_name(std::string_view text);

// The name that would open the same devices again, such as "cuda:2".
std::string resolved_name(const DeviceName& name, const pjrt::Description& opened);

}  // namespace tightfit
