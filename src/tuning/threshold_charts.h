// Draws the metric against the threshold, for the report.
#pragma once

#include <string>

#include "metrics/scored_rows.h"
#include "tightfit/results.h"

namespace tightfit {

std::string decision_charts(const ScoredRows& set, const DecisionResult& result);

}  // namespace tightfit
