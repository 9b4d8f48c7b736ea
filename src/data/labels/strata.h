// The kinds of row of which each fold, and a validation split, should get its share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "data/labels/targets.h"

namespace tightfit {

// Each row's class. Multilabel: its rarest positive label, or the number after the last label's. Regression: the tenth
// in which its first labelled target lies.
std::vector<uint32_t> strata_of(const Targets& targets);

// Whether they are classes or labels, and not ranges of amounts.
inline bool strata_are_classes(const Targets& targets) { return targets.scheme().task != TaskKind::regression; }
// Keeps the order of the rows within each stratum.
void sort_by_stratum(std::span<uint32_t> rows, std::span<const uint32_t> strata);

// Whether a row may count for several strata at once, which are then its positive labels.
inline bool has_several_labels(const Targets& targets) {
  return targets.scheme().task == TaskKind::multilabel && targets.outputs() > 1;
}

// Calls `visit(label)` for each positive label of a row, or with the number after the last label's if it has none.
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

// How many rows that visits with each number.
std::vector<uint32_t> positive_label_counts(const Targets& targets);

}  // namespace tightfit
