// Assigns rows to strata, the kinds of row of which each fold and a validation split should get their share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "data/labels/targets.h"

namespace tightfit {

// Returns each row's stratum, which is usually its class. For multilabel it is the row's rarest positive label, or the
// number of labels if it has none. For tagging it is the row's rarest tag.
// For regression and ranking it is the decile of the row's first target that is not missing.
std::vector<uint32_t> strata_of(const Targets& targets);

// Keeps the order of the rows within each stratum.
void sort_by_stratum(std::span<uint32_t> rows, std::span<const uint32_t> strata);

// Returns whether a row may count for several strata at once, which are then its positive labels.
inline bool has_several_labels(const Targets& targets) {
  return targets.scheme().task == TaskKind::multilabel && targets.outputs() > 1;
}

// Calls `visit(label)` for each positive label of a row, or once with the number of labels if it has none.
template <class Visit>
void visit_positive_labels(const Targets& targets, size_t row, Visit visit) {
  const auto labels = static_cast<uint32_t>(targets.outputs());
  if (targets.holds_tags()) {
    std::ranges::for_each(targets.tags_of(row), visit);
    if (targets.tags_of(row).empty()) visit(labels);
    return;
  }
  bool has_one = false;
  for (uint32_t label = 0; label < labels; ++label) {
    if (targets.at(row, label) >= kLeastPositive) {
      visit(label);
      has_one = true;
    }
  }
  if (!has_one) visit(labels);
}

// Counts the rows in which each label is positive. A last entry counts the rows with no positive label.
std::vector<uint32_t> positive_label_counts(const Targets& targets);

}  // namespace tightfit
