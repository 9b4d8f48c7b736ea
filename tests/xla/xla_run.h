#pragma once

#include "tiny_run.h"
#include "xla_cpu.h"

namespace tightfit {

// These take five lines of 64 tokens, so some of eight devices get none.
inline const std::vector<int> kFiveLines = {9, 2, 60, 17, 5, 12, 3, 21, 44, 1, 33, 28, 7, 19, 11, 26, 4};

// Shared by the tests of one process, since compiling is most of their time.
inline Path compile_cache() {
  static const ScratchFolder folder;
  return folder.path();
}

inline void use_xla(TinyRun& run, int devices) { run.backend = xla_cpu(devices, compile_cache()); }

}  // namespace tightfit
