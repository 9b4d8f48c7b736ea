// LoRA: a frozen matrix W acts as W + scale * B A, and only the two thin factors are trained.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tightfit {

struct Lora {
  int64_t rank = 0;  // 0 is none
  double alpha = 0;
  // These three matter only in training.
  double dropout = 0;                // of each adapter's own input
  std::vector<std::string> targets;  // the ends of the names of the layers that get an adapter; empty for all
  double b_ratio = 1;                // B's learning rate over A's

  float scale() const { return static_cast<float>(alpha / static_cast<double>(rank)); }
  explicit operator bool() const { return rank > 0; }
};

// Whether `target` is the layer's name, or its last parts, as in PEFT's `target_modules`.
inline bool is_named_by(std::string_view layer, const std::string& target) {
  return layer == target || layer.ends_with("." + target);
}

// The factors' names within their layer, as PEFT has them.
inline constexpr const char* kLoraA = "lora_A.weight";
inline constexpr const char* kLoraB = "lora_B.weight";

}  // namespace tightfit
