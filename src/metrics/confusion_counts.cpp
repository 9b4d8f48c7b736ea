#include "metrics/confusion_counts.h"

#include <cmath>

namespace tightfit {

double matthews_correlation(std::span<const Confusion> classes) {
  double covariance = 0;
  double actual_variance = 0;
  double predicted_variance = 0;
  for (const Confusion& one : classes) {
    covariance += one.hits * one.rows - one.actual * one.predicted;
    actual_variance += one.actual * (one.rows - one.actual);
    predicted_variance += one.predicted * (one.rows - one.predicted);
  }
  const double spread = std::sqrt(actual_variance * predicted_variance);
  return spread == 0 ? 0 : covariance / spread;
}

}  // namespace tightfit
