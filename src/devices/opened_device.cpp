#include "devices/opened_device.h"

#include <fmt/format.h>

#include <utility>

#include "backends/cpu/cpu_backend.h"
#include "base/system.h"
#include "base/wording.h"

namespace tightfit {

using pjrt::Platform;

OpenedDevice::OpenedDevice(const DeviceName& wanted, const XlaOptions& options, GpuMemory gpu_memory, Ranks* ranks)
    : platform(wanted.platform) {
  if (!platform) {
    backend = make_cpu_backend({.threads = options.threads, .ranks = ranks});
    details = fmt::format("{}, {}", counted(options.threads, "thread"), cpu_instruction_set());
    has_bf16 = cpu_has_bf16();
    gains_by_int16 = cpu_gains_by_int16();
    return;
  }
  if (platform == Platform::cpu) share_one_heap();
  std::unique_ptr<pjrt::Devices> devices = open_devices(wanted, gpu_memory, ranks);
  const pjrt::Description& description = devices->description();
  name = resolved_name(wanted, description);
  const std::string hosts = description.hosts > 1 ? fmt::format(" on each of {} hosts", description.hosts) : "";
  details = fmt::format("{} x {}{}{}", description.count, description.kind, hosts,
                        description.attached ? "" : ", not attached");
  count = description.count;
  has_bf16 = description.has_bf16();
  has_f16 = description.has_f16();
  reported_memory = description.memory_bytes;
  plugin_version = description.plugin_version;
  backend = make_xla_backend(std::move(devices), options);
}

DType OpenedDevice::default_precision() const {
  // XLA's CPU plugin widens most bf16 ops, and so gains nothing by them.
  if (platform == Platform::cpu) return DType::f32;
  if (has_bf16) return DType::bf16;
  if (gains_by_int16) return DType::i16;
  return has_f16 ? DType::f16 : DType::f32;
}

std::optional<size_t> OpenedDevice::default_memory() const {
  if (reported_memory || platform != Platform::cpu) return reported_memory;
  return physical_memory_bytes() / 5 * 4 / static_cast<size_t>(count);
}

}  // namespace tightfit
