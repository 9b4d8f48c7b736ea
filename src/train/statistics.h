// Statistics of two columns of equal length. Each is NaN where the columns leave it undefined.
#pragma once

#include <span>

namespace tightfit {

// The area under the ROC curve. A target of 0.5 or more is positive.
double area_under_roc(std::span<const double> targets, std::span<const double> scores);
double pearson(std::span<const double> a, std::span<const double> b);
double spearman(std::span<const double> a, std::span<const double> b);
double r_squared(std::span<const double> targets, std::span<const double> predictions);

}  // namespace tightfit
