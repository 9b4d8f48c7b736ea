// LoRA: a frozen matrix W acts as W + scale * B A, and only the two thin factors are trained.
#pragma once

#include <cstdint>

namespace tightfit {

struct Lora {
  int64_t rank = 0;  // 0 is none
  double alpha = 0;

  float scale() const { return static_cast<float>(alpha / static_cast<double>(rank)); }
  explicit operator bool() const { return rank > 0; }
};

// The factors' names within their layer, as PEFT has them.
inline constexpr const char* kLoraA = "lora_A.weight";
inline constexpr const char* kLoraB = "lora_B.weight";

}  // namespace tightfit
