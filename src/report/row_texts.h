#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "data/tokens/dataset.h"

namespace tightfit {

struct RowTexts {
  std::map<uint32_t, std::vector<std::string>> of_row;  // one text, a pair, or a text and its choices
  std::string obstacle;                                 // why there are none
};

// Reads the starts of a few rows' texts from the table's file again, unless it has changed since `read_at`.
RowTexts read_texts_again(const Dataset& data, std::span<const uint32_t> rows, size_t most_bytes,
                          std::chrono::system_clock::time_point read_at);

}  // namespace tightfit
