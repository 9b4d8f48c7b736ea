#include "data/folds.h"

#include <algorithm>

#include "base/error.h"
#include "base/random.h"

namespace tightfit {

RowSplit Folds::split(int32_t fold) const {
  RowSplit split;
  const auto held_out = static_cast<size_t>(std::ranges::count(of_row, fold));
  split.valid.reserve(held_out);
  split.train.reserve(of_row.size() - held_out);
  for (uint32_t row = 0; row < of_row.size(); ++row) (of_row[row] == fold ? split.valid : split.train).push_back(row);
  return split;
}

Folds stratified_folds(const Targets& targets, int64_t count, uint64_t seed) {
  if (count > static_cast<int64_t>(targets.rows()))
    refuse("--folds: {} is more than the {} rows.\nPass fewer.", count, targets.rows());
  const std::vector<size_t> strata = strata_of(targets);
  std::vector<uint32_t> rows = all_rows(strata.size());
  shuffle(stream_key(seed, "folds"), rows);
  std::ranges::stable_sort(rows, {}, [&](uint32_t row) { return strata[row]; });
  Folds folds{static_cast<int32_t>(count), std::vector<int32_t>(rows.size())};
  for (size_t i = 0; i < rows.size(); ++i) folds.of_row[rows[i]] = static_cast<int32_t>(i % count);
  return folds;
}

}  // namespace tightfit
