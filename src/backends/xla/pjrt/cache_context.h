#pragma once

#include <string>

#include "backends/xla/pjrt/target.h"

namespace tightfit::pjrt {

// Everything besides a program's text that its executable and figures depend on.
std::string cache_context(const Target& target, const Path& library);

}  // namespace tightfit::pjrt
