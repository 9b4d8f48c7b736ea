// Fits the weights of several runs' predictions for a metric.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tasks/task.h"

namespace tightfit {

// Holds each run's logits of the same rows. `set` has the rows and their labels, and the first run's logits.
struct BlendedRows {
  const Task& task;
  ScoredRows set;
  std::span<const uint64_t> keys;
  std::span<const Outputs> logits;
  bool has_equal_weights = false;  // so that only the decisions are fitted
};

struct FittedBlend {
  std::vector<double> weights;  // they are not negative, and add up to 1
  Outputs honest_logits;        // each part of the rows, under the weights that were fitted to the other parts
  std::optional<DecisionResult> decisions;
};

// The weights are fitted to a sample of a large table. Under a metric of classes, a blend is judged with the decisions
// that suit it best.
FittedBlend fit_blend(const BlendedRows& rows, const std::string& metric);

Outputs weighted_mean(const Task& task, std::span<const Outputs> logits, std::span<const double> weights);

}  // namespace tightfit
