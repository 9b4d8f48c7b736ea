#include "backends/xla/pjrt/device_facts.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <sstream>

namespace tightfit::pjrt {

int id_of(const Plugin& plugin, PJRT_DeviceDescription* device) {
  return plugin.call(&PJRT_Api::PJRT_DeviceDescription_Id, {.device_description = device}).id;
}

std::string kind_of(const Plugin& plugin, PJRT_DeviceDescription* device) {
  const auto args = plugin.call(&PJRT_Api::PJRT_DeviceDescription_Kind, {.device_description = device});
  return {args.device_kind, args.device_kind_size};
}

int capability_of(const Plugin& plugin, PJRT_DeviceDescription* device) {
  if (plugin.platform() != Platform::cuda) return 0;
  const auto args = plugin.call(&PJRT_Api::PJRT_DeviceDescription_Attributes, {.device_description = device});
  for (const PJRT_NamedValue& attribute : std::span(args.attributes, args.num_attributes)) {
    const std::string_view name(attribute.name, attribute.name_size);
    if (name != "compute_capability" || attribute.type != PJRT_NamedValue_kString) continue;
    int major = 0;
    int minor = 0;
    char point = 0;
    std::istringstream(std::string(attribute.string_value, attribute.value_size)) >> major >> point >> minor;
    return 10 * major + minor;
  }
  return 0;
}

std::optional<size_t> memory_limit(const Plugin& plugin, PJRT_Device* device) {
  PJRT_Device_MemoryStats_Args args{.device = device};
  const bool known = !plugin.attempt(&PJRT_Api::PJRT_Device_MemoryStats, args) && args.bytes_limit_is_set;
  if (!known || args.bytes_limit <= 0) return std::nullopt;
  return args.bytes_limit;
}

std::optional<size_t> memory_peak(const Plugin& plugin, PJRT_Device* device) {
  PJRT_Device_MemoryStats_Args args{.device = device};
  if (plugin.attempt(&PJRT_Api::PJRT_Device_MemoryStats, args) || !args.peak_bytes_in_use_is_set) return std::nullopt;
  return args.peak_bytes_in_use;
}

std::string version_line(const Plugin& plugin, std::string_view version) {
  std::string line(version.substr(0, version.find_last_not_of(" \n") + 1));
  std::ranges::replace(line, '\n', ' ');
  return fmt::format("{} (PJRT {}.{})", line, plugin.api_version().major_version, plugin.api_version().minor_version);
}

std::vector<int> ring_order(std::string_view kind, int count) {
  if (count == 8 && (kind == "TPU v2" || kind == "TPU v3")) return {0, 1, 2, 3, 6, 7, 4, 5};
  if (count == 8 && (kind == "TPU v5 lite" || kind == "TPU v5e")) return {0, 1, 2, 3, 7, 6, 5, 4};
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

}  // namespace tightfit::pjrt
