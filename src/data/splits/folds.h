#pragma once

#include <cstdint>
#include <vector>

#include "data/splits/split.h"

namespace tightfit {

// Which fold holds out each row. A single split is one fold.
struct Folds {
  static constexpr int32_t kAlwaysTrained = -1;

  int32_t count = 1;
  std::vector<int32_t> of_row;

  RowSplit split(int32_t fold) const;
};

// Their sizes differ by one row at most, and so do their counts of each stratum. With several labels a row, each
// label is spread as evenly as those that are rarer allow.
Folds stratified_folds(const Targets& targets, int64_t count, uint64_t seed);

}  // namespace tightfit
