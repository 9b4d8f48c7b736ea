// Statistics of two columns of equal length. Each is NaN where the columns leave it undefined.
#pragma once

#include <span>

namespace tightfit {

// The area under the ROC curve. A target of 0.5 or more is positive.
double area_under_roc(std::span<const double> targets, std::span<const double> scores);
// The mean over the positives of the precision at their scores.
double average_precision(std::span<const double> targets, std::span<const double> scores);
// Cohen's kappa with quadratic weights. As in scikit-learn, the values that occur in either column are one step apart.
double quadratic_kappa(std::span<const double> a, std::span<const double> b);
double root_mean_squared_error(std::span<const double> targets, std::span<const double> predictions);
double pearson(std::span<const double> a, std::span<const double> b);
double spearman(std::span<const double> a, std::span<const double> b);
double r_squared(std::span<const double> targets, std::span<const double> predictions);

}  // namespace tightfit
