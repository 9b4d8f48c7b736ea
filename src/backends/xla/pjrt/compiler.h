#pragma once

#include <string>

#include "backends/xla/pjrt/target.h"

namespace tightfit::pjrt {

struct Compiled {
  Figures figures;
  Owned<PJRT_LoadedExecutable> loaded;  // if the devices are attached and the program fits
};

// Safe from several threads.
Compiled compile(const Target& target, const std::string& text);

}  // namespace tightfit::pjrt
