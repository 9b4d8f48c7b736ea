// What a plugin says of its devices.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/xla/pjrt/plugin.h"

namespace tightfit::pjrt {

int id_of(const Plugin& plugin, PJRT_DeviceDescription* device);
std::string kind_of(const Plugin& plugin, PJRT_DeviceDescription* device);
// A GPU's, such as 75 for compute capability 7.5, and else 0.
int capability_of(const Plugin& plugin, PJRT_DeviceDescription* device);
std::optional<size_t> memory_limit(const Plugin& plugin, PJRT_Device* device);
std::optional<size_t> memory_peak(const Plugin& plugin, PJRT_Device* device);

// A plugin's version as it gives it, and that of its API, on one line.
std::string version_line(const Plugin& plugin, std::string_view version);

// Which of `count` devices runs each replica, so that neighbouring replicas are wired to each other.
std::vector<int> ring_order(std::string_view kind, int count);

}  // namespace tightfit::pjrt
