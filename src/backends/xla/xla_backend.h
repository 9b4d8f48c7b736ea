#pragma once

#include <memory>

#include "backends/xla/pjrt/devices.h"
#include "runtime/backend.h"

namespace tightfit {

struct XlaOptions {
  int threads = 1;   // for compiling
  Path dump_folder;  // exists, and gets a file of StableHLO for each program; empty for none
};

std::unique_ptr<Backend> make_xla_backend(std::unique_ptr<pjrt::Devices> devices, const XlaOptions& options);

}  // namespace tightfit
