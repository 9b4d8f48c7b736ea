// Assigns rows to stratified cross-validation folds.
#pragma once

#include <cstdint>
#include <vector>

#include "data/splits/split.h"

namespace tightfit {

// Says which fold holds out each row. A single validation split is one fold.
struct Folds {
  static constexpr int32_t kAlwaysTrained = -1;

  int32_t count = 1;
  std::vector<int32_t> of_row;

  RowSplit split(int32_t fold) const;
};

// The folds' sizes differ by one row at most, and so do their counts of each stratum. With several labels a row, each
// label is spread as evenly as the rarer labels allow.
Folds stratified_folds(const Targets& targets, int64_t count, uint64_t seed);

}  // namespace tightfit
