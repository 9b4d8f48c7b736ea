// What /sys and /dev show of a machine's accelerators. Nothing here loads a library.
#pragma once

#include <string>

#include "base/files.h"

namespace tightfit {

// "/", unless TIGHTFIT_SYSTEM_ROOT names a folder that stands in for it.
Path system_root();

struct TpuChips {
  int count = 0;
  std::string generation;  // such as "v5e"
};

TpuChips find_tpu_chips(const Path& root);
// Whether there is any sign of one. Only the driver can say how many this process may use.
bool has_nvidia_gpu(const Path& root);

}  // namespace tightfit
