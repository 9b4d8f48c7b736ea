// Computes statistics of two columns of equal length. Each is NaN where the columns leave it undefined.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tightfit {

// A target of 0.5 or more is positive, here and in `average_precision`.
double area_under_roc(std::span<const double> targets, std::span<const double> scores);
double average_precision(std::span<const double> targets, std::span<const double> scores);
// Computes AUC and average precision from scores that come one at a time: first all the positives, then the negatives.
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
  std::vector<uint32_t> reaching_;  // at n: how many negatives score at least as high as exactly n positives
  double ties_ = 0;                 // pairs of a positive and a negative
};

// Computes Cohen's kappa with quadratic weights. As in scikit-learn, the values in either column are one step apart.
double quadratic_kappa(std::span<const double> a, std::span<const double> b);
double root_mean_squared_error(std::span<const double> targets, std::span<const double> predictions);
double pearson(std::span<const double> a, std::span<const double> b);
double spearman(std::span<const double> a, std::span<const double> b);
double r_squared(std::span<const double> targets, std::span<const double> predictions);

}  // namespace tightfit
