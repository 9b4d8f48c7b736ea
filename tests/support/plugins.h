// The PJRT plugins that the build puts beside the test programs.
#pragma once

#include <filesystem>

#include "base/files.h"

namespace tightfit {

inline Path beside_this_program(const Path& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

inline Path cpu_plugin() { return beside_this_program("xla_cpu_pjrt.so"); }
// See tests/pjrt/fake_plugin.cpp. A test program that uses it depends on the target fake_pjrt.
inline Path fake_plugin() { return beside_this_program("libfake_pjrt.so"); }

}  // namespace tightfit
