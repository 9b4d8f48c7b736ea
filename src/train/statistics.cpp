#include "train/statistics.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numeric>
#include <vector>

#include "data/split.h"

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

// Calls `visit(index, rank)` for each value. Ranks count from 1, and equal values share the mean of theirs.
template <class Visit>
void visit_ranks(std::span<const double> values, Visit visit) {
  std::vector<uint32_t> order = all_rows(values.size());
  std::ranges::sort(order, {}, [&](uint32_t index) { return values[index]; });
  for (size_t start = 0, end = 0; start < order.size(); start = end) {
    end = start + 1;
    while (end < order.size() && values[order[end]] == values[order[start]]) ++end;
    for (size_t i = start; i < end; ++i) visit(order[i], static_cast<double>(start + end + 1) / 2);
  }
}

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
    if (targets[index] < 0.5) return;
    ++positives;
    rank_sum += rank;
  });
  const double pairs = positives * (static_cast<double>(targets.size()) - positives);
  return pairs == 0 ? kUndefined : (rank_sum - positives * (positives + 1) / 2) / pairs;
}

double pearson(std::span<const double> a, std::span<const double> b) {
  if (is_constant(a) || is_constant(b)) return kUndefined;
  const double spread = std::sqrt(sum_of_centred_products(a, a) * sum_of_centred_products(b, b));
  return std::clamp(sum_of_centred_products(a, b) / spread, -1.0, 1.0);
}

double spearman(std::span<const double> a, std::span<const double> b) { return pearson(ranks_of(a), ranks_of(b)); }

double r_squared(std::span<const double> targets, std::span<const double> predictions) {
  if (is_constant(targets)) return kUndefined;
  double residual = 0;
  for (size_t i = 0; i < targets.size(); ++i) residual += (targets[i] - predictions[i]) * (targets[i] - predictions[i]);
  return 1 - residual / sum_of_centred_products(targets, targets);
}

}  // namespace tightfit
