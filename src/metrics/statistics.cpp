#include "metrics/statistics.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "data/splits/split.h"

namespace tightfit {
namespace {

constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// Rounding in the mean can give a constant column a variance, so compare the values themselves.
bool is_constant(std::span<const double> values) {
  return std::ranges::adjacent_find(values, std::not_equal_to{}) == values.end();
}

double sum_of_centred_products(std::span<const double> a, std::span<const double> b) {
  const double mean_a = mean_of(a);
  const double mean_b = mean_of(b);
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += (a[i] - mean_a) * (b[i] - mean_b);
  return sum;
}

double sum_of_squared_errors(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sum;
}

// Calls `visit(indices, count of lower values)` for each set of equal values, from the lowest up.
template <class Visit>
void visit_ties(std::span<const double> values, Visit visit) {
  std::vector<uint32_t> order = all_rows(values.size());
  std::ranges::sort(order, {}, [&](uint32_t index) { return values[index]; });
  for (size_t start = 0, end = 0; start < order.size(); start = end) {
    end = start + 1;
    while (end < order.size() && values[order[end]] == values[order[start]]) ++end;
    visit(std::span<const uint32_t>(order).subspan(start, end - start), start);
  }
}

// Calls `visit(index, rank)` for each value. Ranks count from 1, and equal values share the mean of theirs.
template <class Visit>
void visit_ranks(std::span<const double> values, Visit visit) {
  visit_ties(values, [&](std::span<const uint32_t> ties, size_t lower) {
    for (const uint32_t index : ties) visit(index, static_cast<double>(2 * lower + ties.size() + 1) / 2);
  });
}

bool is_positive(double target) { return target >= kLeastPositive; }

std::vector<double> ranks_of(std::span<const double> values) {
  std::vector<double> ranks(values.size());
  visit_ranks(values, [&](size_t index, double rank) { ranks[index] = rank; });
  return ranks;
}

}  // namespace

double area_under_roc(std::span<const double> targets, std::span<const double> scores) {
  double positives = 0;
  double rank_sum = 0;
  visit_ranks(scores, [&](size_t index, double rank) {
    if (!is_positive(targets[index])) return;
    ++positives;
    rank_sum += rank;
  });
  const double pairs = positives * (static_cast<double>(targets.size()) - positives);
  return pairs == 0 ? kUndefined : (rank_sum - positives * (positives + 1) / 2) / pairs;
}

double average_precision(std::span<const double> targets, std::span<const double> scores) {
  const auto positives = static_cast<double>(std::ranges::count_if(targets, is_positive));
  if (positives == 0) return kUndefined;
  double hits = positives;  // at this score or above
  double sum = 0;
  visit_ties(scores, [&](std::span<const uint32_t> ties, size_t lower) {
    const auto here =
        static_cast<double>(std::ranges::count_if(ties, is_positive, [&](uint32_t index) { return targets[index]; }));
    sum += here * hits / static_cast<double>(scores.size() - lower);
    hits -= here;
  });
  return sum / positives;
}

void RankCounter::sort_positives() {
  std::ranges::sort(positives_);
  reaching_.assign(positives_.size() + 1, 0);
}

void RankCounter::add_negative(double score) {
  const auto equal = std::ranges::equal_range(positives_, score);
  ++reaching_[equal.end() - positives_.begin()];
  ties_ += static_cast<double>(equal.size());
}

double RankCounter::area_under_roc() const {
  double pairs = 0;
  double right = ties_ / 2;
  for (size_t reached = 0; reached < reaching_.size(); ++reached) {
    pairs += static_cast<double>(reaching_[reached]) * static_cast<double>(positives_.size());
    right += static_cast<double>(reaching_[reached]) * static_cast<double>(positives_.size() - reached);
  }
  return pairs == 0 ? kUndefined : right / pairs;
}

double RankCounter::average_precision() const {
  double negatives = 0;  // at this score or above
  double sum = 0;
  for (size_t place = positives_.size(); place-- > 0;) {
    negatives += reaching_[place + 1];
    const auto hits = static_cast<double>(positives_.end() - std::ranges::lower_bound(positives_, positives_[place]));
    sum += hits / (hits + negatives);
  }
  return sum / static_cast<double>(positives_.size());
}

// Both disagreements follow from sums, so no table of classes against classes is needed.
double quadratic_kappa(std::span<const double> a, std::span<const double> b) {
  std::vector<float> values(a.size() + b.size());
  std::ranges::copy(b, std::ranges::copy(a, values.begin()).out);
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  if (values.size() < 2) return kUndefined;
  const auto step_of = [&](double value) {
    return static_cast<double>(std::ranges::lower_bound(values, static_cast<float>(value)) - values.begin());
  };
  double sum_a = 0;
  double sum_b = 0;
  double squares = 0;
  double observed = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const double x = step_of(a[i]);
    const double y = step_of(b[i]);
    sum_a += x;
    sum_b += y;
    squares += x * x + y * y;
    observed += (x - y) * (x - y);
  }
  return 1 - observed / (squares - 2 * sum_a * sum_b / static_cast<double>(a.size()));
}

double root_mean_squared_error(std::span<const double> targets, std::span<const double> predictions) {
  return std::sqrt(sum_of_squared_errors(targets, predictions) / static_cast<double>(targets.size()));
}

double pearson(std::span<const double> a, std::span<const double> b) {
  if (is_constant(a) || is_constant(b)) return kUndefined;
  const double spread = std::sqrt(sum_of_centred_products(a, a) * sum_of_centred_products(b, b));
  return std::clamp(sum_of_centred_products(a, b) / spread, -1.0, 1.0);
}

double spearman(std::span<const double> a, std::span<const double> b) { return pearson(ranks_of(a), ranks_of(b)); }

double r_squared(std::span<const double> targets, std::span<const double> predictions) {
  if (is_constant(targets)) return kUndefined;
  return 1 - sum_of_squared_errors(targets, predictions) / sum_of_centred_products(targets, targets);
}

}  // namespace tightfit
