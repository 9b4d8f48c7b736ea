// Finds a row's tokens among its padding, by its attention mask.
#pragma once

#include <algorithm>
#include <span>

#include "base/error.h"

namespace tightfit {

// Returns the part of `row` where `mask`, which is as long, is 1. `place` names the mask's row in an error.
template <class Value, class Place>
std::span<const Value> under_mask(std::span<const Value> row, std::span<const Value> mask, const Place& place) {
  if (const auto odd = std::ranges::find_if(mask, [](Value value) { return value != 0 && value != 1; });
      odd != mask.end()) {
    refuse("{}: the mask holds {}.\nSave 1 for each token, and 0 for padding.", place(), *odd);
  }
  const auto start = std::ranges::find(mask, Value{1});
  const auto end = std::find(start, mask.end(), Value{0});
  if (start == end) refuse("{}: the mask is all 0, so the row is only padding.\nRemove the row.", place());
  if (std::find(end, mask.end(), Value{1}) != mask.end()) {
    refuse("{}: the mask has a hole at position {}.\nMove the padding to the ends of the row.", place(),
           end - mask.begin());
  }
  return row.subspan(static_cast<size_t>(start - mask.begin()), static_cast<size_t>(end - start));
}

}  // namespace tightfit
