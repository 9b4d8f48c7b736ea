#include "data/splits/split.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/error.h"
#include "base/random.h"
#include "data/labels/strata.h"

namespace tightfit {
namespace {

// Returns the rows that may be held out, sorted by stratum and shuffled within each.
std::vector<uint32_t> candidates_of(const Targets& targets, uint64_t seed) {
  const std::vector<uint32_t> strata = strata_of(targets);
  std::vector<uint32_t> candidates = all_rows(strata.size());
  if (!targets.scheme().are_amounts()) {
    std::vector<uint32_t> sizes(size_t{std::ranges::max(strata)} + 1);
    for (const uint32_t stratum : strata) ++sizes[stratum];
    std::erase_if(candidates, [&](uint32_t row) { return sizes[strata[row]] == 1; });
  }
  shuffle(stream_key(seed, "split"), candidates);
  sort_by_stratum(candidates, strata);
  return candidates;
}

size_t held_out_count(size_t rows, size_t candidates, double fraction) {
  if (candidates < 2) {
    refuse("--valid-fraction: there are too few rows to hold any out.\nPass --valid-fraction 0, or --valid FILE.");
  }
  return std::clamp<size_t>(static_cast<size_t>(std::round(fraction * static_cast<double>(rows))), 1, candidates - 1);
}

}  // namespace

std::vector<uint32_t> all_rows(size_t count) {
  std::vector<uint32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0U);
  return rows;
}

RowSplit stratified_split(const Targets& targets, double fraction, uint64_t seed) {
  const std::vector<uint32_t> candidates = candidates_of(targets, seed);
  // Even steps through the sorted rows give each stratum its share to within one row.
  const size_t count = held_out_count(targets.rows(), candidates.size(), fraction);
  std::vector<bool> held_out(targets.rows());
  for (size_t i = 0; i < count; ++i)
    held_out[candidates[(i * candidates.size() + candidates.size() / 2) / count]] = true;

  RowSplit split;
  split.valid.reserve(count);
  split.train.reserve(held_out.size() - count);
  for (uint32_t row = 0; row < held_out.size(); ++row) (held_out[row] ? split.valid : split.train).push_back(row);
  return split;
}

std::vector<uint32_t> random_rows(size_t count, double fraction, uint64_t seed) {
  std::vector<uint32_t> rows = all_rows(count);
  shuffle(stream_key(seed, "split"), rows);
  rows.resize(held_out_count(count, count, fraction));
  return rows;
}

}  // namespace tightfit
