// Finds the threshold of each label that gives a metric its best value.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "metrics/decisions.h"
#include "metrics/scored_rows.h"

namespace tightfit {

// A label whose rows are all of one class keeps 0.5, and so does one that no other threshold serves better. The result
// is the exact optimum, except for the accuracy of several labels, where no single threshold can be bettered.
std::vector<Cuts> best_thresholds(const ScoredRows& set, std::string_view metric);

// Returns what the metric would be for one label alone, at each of these ascending thresholds.
std::vector<double> scores_at(const ScoredRows& set, std::string_view metric, size_t output,
                              std::span<const double> thresholds);

}  // namespace tightfit
