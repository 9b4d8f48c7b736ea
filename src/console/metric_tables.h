// Lays out metrics as tables for standard output.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tightfit/results.h"

namespace tightfit {

// Holds the metrics of one set of rows. A set with an empty title is the only one, and its tables do not name it.
struct ScoredSet {
  std::string_view title;
  Metrics metrics;
  const MetricsByValue& by_target;
  const MetricsByValue& by_value;
};

// Gives a table with a column for each set, and then each set's tables by target and by value. The metric `first`
// leads, and those in `hidden` are left out.
std::string metric_tables(std::span<const ScoredSet> sets, std::string_view first, std::span<const std::string> hidden);

}  // namespace tightfit
