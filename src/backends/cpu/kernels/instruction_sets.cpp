#include "backends/cpu/kernels/instruction_sets.h"

#include <hwy/highway.h>

namespace tightfit::cpu::kernel {

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

void limit_instruction_set(std::string_view name) {
  hwy::DisableTargets(0);
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    // A better target has a lower bit.
    if (name == hwy::TargetName(target)) hwy::DisableTargets(target - 1);
  }
}

}  // namespace tightfit::cpu::kernel
