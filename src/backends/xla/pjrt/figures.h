#pragma once

#include "backends/xla/pjrt/plugin.h"

namespace tightfit::pjrt {

Figures figures_of(const Plugin& plugin, PJRT_Executable* executable);

}  // namespace tightfit::pjrt
