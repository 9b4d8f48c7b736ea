#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "graph/lora.h"

namespace tightfit {

// What an adapter adds to one matrix.
struct LowRankUpdate {
  Lora lora;
  std::vector<float> a;  // [rank, the matrix's width]
  std::vector<float> b;  // [the matrix's height, rank]

  // To elements `first`, `first + 1`, ... of the matrix.
  void add_to(int64_t first, std::span<float> elements) const;
};

// The name of `kLoraA` or `kLoraB` in the layer of a weight; "" if the name is not a weight's.
std::string factor_name(const std::string& weight, const char* factor);

}  // namespace tightfit
