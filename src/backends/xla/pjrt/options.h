// What a client, a topology and the compiler are told, in the forms that the C API takes.
#pragma once

#include <pjrt_c_api.h>

#include <span>
#include <string>
#include <vector>

#include "backends/xla/pjrt/devices.h"

namespace tightfit::pjrt {

// The result points into `options`.
std::vector<PJRT_NamedValue> named_values(const Options& options);

// A CompileOptionsProto for one replica on each of these devices, in this order.
std::string compile_options(std::span<const int> device_ids);

// Points into `text`.
PJRT_Program stablehlo_program(const std::string& text);

}  // namespace tightfit::pjrt
