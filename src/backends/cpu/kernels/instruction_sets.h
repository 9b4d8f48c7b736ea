#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tightfit::cpu::kernel {

// Those that the kernels were compiled for and that may be used here, best first.
std::vector<std::string> instruction_sets();
// Holds the whole process's kernels to one of them or a lesser one. An empty name lifts the limit.
void limit_instruction_set(std::string_view name);

}  // namespace tightfit::cpu::kernel
