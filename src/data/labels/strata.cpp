#include "data/labels/strata.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

namespace tightfit {
namespace {

constexpr size_t kRegressionBins = 10;
constexpr uint32_t kUnassigned = std::numeric_limits<uint32_t>::max();

// A row is binned by its first target that is not missing, and each target has its own bins. Unlabelled rows go last.
std::vector<uint32_t> regression_bins(const Targets& targets) {
  std::vector<uint32_t> bins(targets.rows(), kUnassigned);
  std::vector<float> sorted;
  sorted.reserve(bins.size());
  uint32_t first_bin = 0;
  for (size_t output = 0; output < targets.outputs(); ++output) {
    const auto belongs = [&](size_t row) {
      return bins[row] == kUnassigned && !std::isnan(targets.label(row, output));
    };
    sorted.clear();
    for (size_t row = 0; row < bins.size(); ++row) {
      if (belongs(row)) sorted.push_back(targets.label(row, output));
    }
    if (sorted.empty()) continue;
    std::ranges::sort(sorted);
    // These are the highest labels of all bins but the last.
    std::array<float, kRegressionBins - 1> tops{};
    for (size_t bin = 0; bin < tops.size(); ++bin)
      tops[bin] = sorted[((bin + 1) * sorted.size() - 1) / kRegressionBins];
    for (size_t row = 0; row < bins.size(); ++row) {
      if (!belongs(row)) continue;
      bins[row] =
          first_bin + static_cast<uint32_t>(std::ranges::lower_bound(tops, targets.label(row, output)) - tops.begin());
    }
    first_bin += kRegressionBins;
  }
  std::ranges::replace(bins, kUnassigned, first_bin);
  return bins;
}

std::vector<uint32_t> rarest_word_tags(const Targets& targets) {
  // The last count is for rows without a tag, and is never the least.
  std::vector<size_t> counts(targets.outputs() + 1, 0);
  counts.back() = std::numeric_limits<size_t>::max();
  std::vector<uint32_t> rarest(targets.rows(), static_cast<uint32_t>(targets.outputs()));
  const auto each_tag = [&](const auto& visit) {
    for (size_t row = 0; row < rarest.size(); ++row) {
      for (const WordTag word : targets.words_of(row)) {
        if (!word.is_missing()) visit(row, uint32_t{word.number});
      }
    }
  };
  each_tag([&](size_t /*row*/, uint32_t tag) { ++counts[tag]; });
  each_tag([&](size_t row, uint32_t tag) { rarest[row] = counts[tag] < counts[rarest[row]] ? tag : rarest[row]; });
  return rarest;
}

std::vector<uint32_t> rarest_labels(const Targets& targets) {
  const std::vector<uint32_t> counts = positive_label_counts(targets);
  std::vector<uint32_t> rarest(targets.rows(), kUnassigned);
  for (size_t row = 0; row < rarest.size(); ++row) {
    visit_positive_labels(targets, row, [&](uint32_t label) {
      if (rarest[row] == kUnassigned || counts[label] < counts[rarest[row]]) rarest[row] = label;
    });
  }
  return rarest;
}

}  // namespace

std::vector<uint32_t> strata_of(const Targets& targets) {
  if (targets.scheme().are_amounts() || targets.scheme().ranks()) return regression_bins(targets);
  if (targets.scheme().tags_words()) return rarest_word_tags(targets);
  if (targets.scheme().task == TaskKind::multilabel) return rarest_labels(targets);
  const bool binary = targets.scheme().task == TaskKind::binary;
  std::vector<uint32_t> classes(targets.rows(), static_cast<uint32_t>(targets.scheme().classes.size()));
  for (size_t row = 0; row < classes.size(); ++row) {
    if (!targets.has_a_label(row)) continue;
    classes[row] =
        binary ? (targets.at(row, 0) >= kLeastPositive ? 0 : 1) : static_cast<uint32_t>(targets.largest(row));
  }
  return classes;
}

void sort_by_stratum(std::span<uint32_t> rows, std::span<const uint32_t> strata) {
  std::vector<uint32_t> starts(size_t{std::ranges::max(strata)} + 1);
  for (const uint32_t row : rows) ++starts[strata[row]];
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
  for (const uint32_t row : std::vector(rows.begin(), rows.end())) rows[starts[strata[row]]++] = row;
}

std::vector<uint32_t> positive_label_counts(const Targets& targets) {
  std::vector<uint32_t> counts(targets.outputs() + 1);
  for (size_t row = 0; row < targets.rows(); ++row)
    visit_positive_labels(targets, row, [&](uint32_t label) { ++counts[label]; });
  return counts;
}

}  // namespace tightfit
