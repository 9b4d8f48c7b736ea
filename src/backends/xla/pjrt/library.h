#pragma once

#include <pjrt_c_api.h>

#include "backends/xla/pjrt/devices.h"

namespace tightfit::pjrt {

// Loads a plugin's file and returns its functions. Refuses one that is missing, broken or too old.
const PJRT_Api* open_library(Platform platform, const Path& library);

}  // namespace tightfit::pjrt
