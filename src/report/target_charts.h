#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/chart.h"
#include "report/held_out_rows.h"

namespace tightfit {

// From (0, 0) to (1, 1), in a few hundred points at most. A target of 0.5 or more is positive. Empty unless both
// classes are there.
std::vector<Point> roc_curve(std::span<const double> targets, std::span<const double> scores);

// For each target a ROC curve, a confusion matrix, or predicted against true.
std::string target_charts(const HeldOutRows& set);

}  // namespace tightfit
