// Draws how well each target is predicted.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "charts/chart.h"
#include "metrics/scored_rows.h"

namespace tightfit {

// The curve runs from (0, 0) to (1, 1) in a few hundred points at most, and is empty unless both classes occur. A
// target of 0.5 or more is positive.
std::vector<Point> roc_curve(std::span<const double> targets, std::span<const double> scores);

// Draws a ROC curve for each target.
std::string roc_charts(const ScoredRows& set);
// Draws the ROC curve of a single logit, the scores of each class, and a confusion matrix.
std::string two_class_charts(const ScoredRows& set);
// Plots predicted against true values, for each target.
std::string scatter_charts(const ScoredRows& set);

}  // namespace tightfit
