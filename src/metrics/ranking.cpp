#include "metrics/ranking.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

namespace tightfit {
namespace {

double discounted_gain(std::span<const Candidate> group) {
  double gain = 0;
  for (size_t place = 0; place < group.size(); ++place)
    gain += group[place].grade / std::log2(static_cast<double>(place + 2));
  return gain;
}

// The targets of the softmax are the grades over their sum.
double softmax_loss_of(std::span<const Candidate> group) {
  const double largest = std::ranges::max(group, {}, &Candidate::logit).logit;
  double odds = 0;
  double grades = 0;
  double weighted = 0;
  for (const Candidate& one : group) {
    odds += std::exp(one.logit - largest);
    grades += one.grade;
    weighted += one.grade * (one.logit - largest);
  }
  return std::log(odds) - weighted / grades;
}

}  // namespace

void RankingMetrics::add(std::span<Candidate> group) {
  constexpr size_t kCutOff = 3;
  const auto is_relevant = [](const Candidate& one) { return one.grade > 0; };
  const auto relevant = static_cast<size_t>(std::ranges::count_if(group, is_relevant));
  if (relevant == 0) return;
  std::ranges::sort(group, std::greater{}, &Candidate::grade);
  const float best = group.front().grade;
  const double ideal_gain = discounted_gain(group);
  std::ranges::sort(group, {}, [](const Candidate& one) { return std::pair(-one.logit, one.grade); });

  double hits = 0;
  double precisions = 0;
  for (size_t place = 0; place < std::min(kCutOff, group.size()); ++place) {
    if (is_relevant(group[place])) precisions += ++hits / static_cast<double>(place + 1);
  }
  ++groups_;
  sums_["accuracy"] += group.front().grade == best ? 1 : 0;
  sums_["map_at_3"] += precisions / static_cast<double>(std::min(kCutOff, relevant));
  sums_["mrr"] += 1 / static_cast<double>(std::ranges::find_if(group, is_relevant) - group.begin() + 1);
  sums_["ndcg"] += discounted_gain(group) / ideal_gain;
  sums_["loss"] += softmax_loss_of(group);
}

Metrics RankingMetrics::mean() const {
  Metrics means = sums_;
  for (auto& [name, value] : means) value /= groups_;
  return means;
}

}  // namespace tightfit
