// NVIDIA's libraries and compiler, from its wheels or else from the system. `release` is 12 or 13.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace tightfit {

bool has_cuda_wheels(int release);

// The plugin asks for each library by its bare name, and so gets the copy that is already loaded.
// Returns why each one that it cannot do without would not load.
std::vector<std::string> preload_cuda_libraries(int release, bool several_gpus);

// The folder with bin/ptxas and nvvm/libdevice, which XLA compiles with.
std::optional<Path> cuda_data_folder(int release);

}  // namespace tightfit
