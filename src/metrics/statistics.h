// Statistics of two columns of equal length. Each is NaN where the columns leave it undefined.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tightfit {

// The area under the ROC curve. A target of 0.5 or more is positive.
double area_under_roc(std::span<const double> targets, std::span<const double> scores);
// The mean over the positives of the precision at their scores.
double average_precision(std::span<const double> targets, std::span<const double> scores);
// The same two, for scores that come one at a time: first all the positives', and then the negatives'.
class RankCounter {
 public:
  void add_positive(double score) { positives_.push_back(score); }
  bool has_positives() const { return !positives_.empty(); }
  void sort_positives();
  void add_negative(double score);

  double area_under_roc() const;
  double average_precision() const;

 private:
  std::vector<double> positives_;
  std::vector<uint32_t> reaching_;  // by count: the negatives that score as high as exactly so many positives
  double ties_ = 0;                 // pairs of a positive and a negative
};

// Cohen's kappa with quadratic weights. As in scikit-learn, the values that occur in either column are one step apart.
double quadratic_kappa(std::span<const double> a, std::span<const double> b);
double root_mean_squared_error(std::span<const double> targets, std::span<const double> predictions);
double pearson(std::span<const double> a, std::span<const double> b);
double spearman(std::span<const double> a, std::span<const double> b);
double r_squared(std::span<const double> targets, std::span<const double> predictions);

}  // namespace tightfit
