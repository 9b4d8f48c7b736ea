#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "data/labels/targets.h"

namespace tightfit {

// Rows with their targets and logits. An `index` is a place in `rows`.
struct HeldOutRows {
  const Targets& targets;
  std::span<const uint32_t> rows;
  std::span<const float> logits;

  const LabelScheme& scheme() const { return targets.scheme(); }
  // In the table's own unit, and on the scale of the logits. Both are NaN for a missing label.
  double label(size_t index, size_t output) const { return targets.label(rows[index], output); }
  double target(size_t index, size_t output) const { return targets.at(rows[index], output); }
  std::span<const float> logits_of(size_t index) const {
    return logits.subspan(index * targets.outputs(), targets.outputs());
  }

  // These two are for binary and multiclass tasks, and give places in the scheme's classes.
  size_t true_class(size_t index) const {
    if (scheme().task == Task::binary) return target(index, 0) >= kLeastPositive ? 1 : 0;
    return targets.largest(rows[index]);
  }
  size_t predicted_class(size_t index) const {
    const std::span<const float> own = logits_of(index);
    if (scheme().task == Task::binary) return own[0] >= 0 ? 1 : 0;
    return static_cast<size_t>(std::ranges::max_element(own) - own.begin());
  }
};

}  // namespace tightfit
