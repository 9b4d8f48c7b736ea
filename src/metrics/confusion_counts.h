// Counts the rows and predictions of one class against all the others.
#pragma once

#include <span>

namespace tightfit {

struct Confusion {
  double rows = 0;
  double actual = 0;
  double predicted = 0;
  double hits = 0;

  void add(bool is_actual, bool is_predicted) {
    ++rows;
    actual += is_actual ? 1 : 0;
    predicted += is_predicted ? 1 : 0;
    hits += is_actual && is_predicted ? 1 : 0;
  }
  Confusion plus(const Confusion& other) const {
    return {rows + other.rows, actual + other.actual, predicted + other.predicted, hits + other.hits};
  }
  Confusion of_the_rest() const { return {rows, rows - actual, rows - predicted, rows - actual - predicted + hits}; }
  double f1() const { return hits == 0 ? 0 : 2 * hits / (actual + predicted); }
};

// The classes must exclude each other. As in scikit-learn, it is 0 if the labels or the predictions have only one.
double matthews_correlation(std::span<const Confusion> classes);

}  // namespace tightfit
