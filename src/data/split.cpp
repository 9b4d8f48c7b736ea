#include "data/split.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/error.h"
#include "base/random.h"

namespace tightfit {
namespace {

constexpr size_t kRegressionBins = 10;

std::vector<size_t> bins_of_first_target(const Targets& targets) {
  std::vector<float> sorted(targets.rows());
  for (size_t row = 0; row < sorted.size(); ++row) sorted[row] = targets.at(row, 0);
  std::ranges::sort(sorted);
  std::vector<size_t> bins(sorted.size());
  for (size_t row = 0; row < sorted.size(); ++row) {
    const auto rank = static_cast<size_t>(std::ranges::lower_bound(sorted, targets.at(row, 0)) - sorted.begin());
    bins[row] = rank * kRegressionBins / sorted.size();
  }
  return bins;
}

// Rows with no positive label share the stratum after the last label's.
std::vector<size_t> rarest_labels(const Targets& targets) {
  const size_t none = targets.outputs();
  std::vector<size_t> positives(none);
  for (size_t row = 0; row < targets.rows(); ++row) {
    for (size_t label = 0; label < none; ++label) positives[label] += targets.at(row, label) >= 0.5F ? 1 : 0;
  }
  std::vector<size_t> rarest(targets.rows(), none);
  for (size_t row = 0; row < targets.rows(); ++row) {
    for (size_t label = 0; label < none; ++label) {
      const bool rarer = rarest[row] == none || positives[label] < positives[rarest[row]];
      if (targets.at(row, label) >= 0.5F && rarer) rarest[row] = label;
    }
  }
  return rarest;
}

}  // namespace

std::vector<size_t> strata_of(const Targets& targets) {
  if (targets.scheme().task == Task::regression) return bins_of_first_target(targets);
  if (targets.scheme().task != Task::multiclass) return rarest_labels(targets);
  std::vector<size_t> classes(targets.rows());
  for (size_t row = 0; row < classes.size(); ++row) classes[row] = targets.largest(row);
  return classes;
}

std::vector<uint32_t> all_rows(size_t count) {
  std::vector<uint32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0U);
  return rows;
}

RowSplit stratified_split(const Targets& targets, double fraction, uint64_t seed) {
  const std::vector<size_t> strata = strata_of(targets);
  std::vector<uint32_t> candidates = all_rows(strata.size());
  if (targets.scheme().task != Task::regression) {
    std::map<size_t, size_t> sizes;
    for (const size_t stratum : strata) ++sizes[stratum];
    std::erase_if(candidates, [&](uint32_t row) { return sizes[strata[row]] == 1; });
  }
  if (candidates.size() < 2) {
    refuse("--valid-fraction: there are too few rows to hold any out.\nPass --valid-fraction 0, or --valid FILE.");
  }
  shuffle(stream_key(seed, "split"), candidates);
  std::ranges::stable_sort(candidates, {}, [&](uint32_t row) { return strata[row]; });

  // Even steps through the sorted rows give each stratum its share to within one row.
  const auto wanted = static_cast<size_t>(std::round(fraction * static_cast<double>(strata.size())));
  const size_t count = std::clamp<size_t>(wanted, 1, candidates.size() - 1);
  std::vector<bool> held_out(strata.size());
  for (size_t i = 0; i < count; ++i)
    held_out[candidates[(i * candidates.size() + candidates.size() / 2) / count]] = true;

  RowSplit split;
  for (uint32_t row = 0; row < held_out.size(); ++row) (held_out[row] ? split.valid : split.train).push_back(row);
  return split;
}

}  // namespace tightfit
