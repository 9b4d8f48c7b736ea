// Merges a LoRA adapter's update into a weight matrix.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "graph/lora.h"

namespace tightfit {

struct LowRankUpdate {
  Lora lora;
  std::vector<float> a;  // [rank, the matrix's width]
  std::vector<float> b;  // [the matrix's height, rank]

  // Adds the update to elements `first`, `first + 1`, ... of the matrix.
  void add_to(int64_t first, std::span<float> elements) const;
};

// Returns the name of `kLoraA` or `kLoraB` in a weight's layer, or "" if the name is not a weight's.
std::string factor_name(const std::string& weight, const char* factor);

}  // namespace tightfit
