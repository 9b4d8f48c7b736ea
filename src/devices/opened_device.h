// Opens a back end on its devices. This is the one place that constructs the back ends.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "backends/xla/discovery/discovery.h"
#include "backends/xla/xla_backend.h"

namespace tightfit {

struct OpenedDevice {
  // A name with no platform gives the cpu back end.
  OpenedDevice(const DeviceName& wanted, const XlaOptions& options, GpuMemory gpu_memory, Ranks* ranks = nullptr);

  bool is_accelerator() const { return platform && platform != pjrt::Platform::cpu; }
  DType default_precision() const;
  // Returns the bytes that a plan may use on each device, unless the user says otherwise.
  std::optional<size_t> default_memory() const;

  std::unique_ptr<Backend> backend;
  std::optional<pjrt::Platform> platform;
  std::string name = "cpu";  // as --device would name it
  std::string details;       // such as "2 x Tesla T4"
  int count = 1;
  bool has_bf16 = false;
  bool has_f16 = false;
  bool gains_by_int16 = false;
  std::optional<size_t> reported_memory;
  std::string plugin_version;
};

}  // namespace tightfit
