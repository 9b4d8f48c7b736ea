// Counts the kernels of a program that XLA has optimised for a GPU, and the memory that they touch.
#pragma once

#include <cstdint>
#include <string_view>

namespace tightfit::pjrt {

struct KernelTraffic {
  int64_t kernels = 0;
  int64_t bytes = 0;  // each kernel's operands and results, whole, but for a library's scratch space
};

// `program` is an encoded HloModuleProtoWithConfig. One that cannot be read has no kernels.
KernelTraffic kernel_traffic(std::string_view program);

}  // namespace tightfit::pjrt
