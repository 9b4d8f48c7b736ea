#pragma once

#include <cstdint>
#include <vector>

#include "data/split.h"

namespace tightfit {

// Which fold holds out each row. A single split is one fold.
struct Folds {
  static constexpr int32_t kAlwaysTrained = -1;

  int32_t count = 1;
  std::vector<int32_t> of_row;

  RowSplit split(int32_t fold) const;
};

Folds stratified_folds(const Targets& targets, int64_t count, uint64_t seed);

}  // namespace tightfit
