#pragma once

#include <memory>
#include <optional>

#include "backends/xla/pjrt/devices.h"
#include "backends/xla/stablehlo/function.h"
#include "runtime/backend.h"

namespace tightfit {

struct XlaOptions {
  int threads = 1;   // for compiling
  Path dump_folder;  // exists, and gets a file of StableHLO for each program; empty for none
  // Tests set this, to run on the processor the programs that a TPU or a GPU would get.
  std::optional<stablehlo::Products> products;
};

std::unique_ptr<Backend> make_xla_backend(std::unique_ptr<pjrt::Devices> devices, const XlaOptions& options);

}  // namespace tightfit
