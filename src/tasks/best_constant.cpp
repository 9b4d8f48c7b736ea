#include "tasks/best_constant.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "graph/loss_values.h"
#include "learner/target_weights.h"
#include "metrics/scores.h"

namespace tightfit {
namespace {

constexpr int kHalvings = 32;
// A logit this far from 0 gives a probability that is as good as 0 or 1.
constexpr double kFarLogit = 25;

// Finds where a rising function passes zero, by bisection.
template <class Function>
double root_of(double low, double high, const Function& function) {
  for (int halving = 0; halving < kHalvings; ++halving) {
    const double middle = std::midpoint(low, high);
    (function(middle) < 0 ? low : high) = middle;
  }
  return std::midpoint(low, high);
}

// Calls `visit(output, target, weight)` for each target that counts.
template <class Visit>
void each_target(size_t outputs, const EachRow& each_row, const Visit& visit) {
  std::vector<float> weights(outputs);
  each_row([&](const Example& row) {
    write_weights(row, 1, weights);
    for (size_t output = 0; output < outputs; ++output) {
      if (weights[output] > 0) visit(output, double{row.targets[output]}, double{weights[output]});
    }
  });
}

struct Summary {
  double sum = 0;
  double weight = 0;
  double low = std::numeric_limits<float>::max();
  double high = std::numeric_limits<float>::lowest();

  double mean() const { return weight > 0 ? sum / weight : 0; }
};

// The slopes of these losses do not follow from sums, so each bisection step takes a pass over the rows.
void narrow_ranges(LossKind loss, std::vector<Summary>& targets, const EachRow& each_row) {
  for (int halving = 0; halving < kHalvings; ++halving) {
    std::vector<double> slopes(targets.size());
    const auto middle = [&](size_t output) { return std::midpoint(targets[output].low, targets[output].high); };
    each_target(targets.size(), each_row, [&](size_t output, double target, double weight) {
      slopes[output] += weight * loss_term(loss, middle(output), target).slope;
    });
    for (size_t output = 0; output < targets.size(); ++output) {
      (slopes[output] < 0 ? targets[output].low : targets[output].high) = middle(output);
    }
  }
}

// At the optimum, a little more probability would gain every class equally. Each class's term is a binary loss.
std::vector<float> best_softmax(LossKind loss, const std::vector<Summary>& targets) {
  double total = 0;
  for (const Summary& target : targets) total += target.sum;
  std::vector<float> logits(targets.size());
  if (loss == LossKind::cross_entropy) {
    std::ranges::transform(targets, logits.begin(), [&](const Summary& target) {
      return static_cast<float>(target.sum > 0 ? std::max(std::log(target.sum / total), -kFarLogit) : -kFarLogit);
    });
    return logits;
  }
  // Classes of equal weight have equal probabilities, and many classes have few different weights.
  std::map<double, double> classes_by_sum;
  for (const Summary& target : targets) ++classes_by_sum[target.sum];
  const auto probability = [&](double sum, double log_gain) {
    const double share = total > 0 ? sum / total : 0;
    return sigmoid(root_of(-kFarLogit, kFarLogit, [&](double z) {
      return std::exp(log_gain) + share * loss_term(LossKind::binary_focal, z, 1).slope / (sigmoid(z) * sigmoid(-z));
    }));
  };
  const double log_gain = root_of(-kFarLogit, kFarLogit, [&](double tried) {
    double left = 1;
    for (const auto& [sum, classes] : classes_by_sum) left -= classes * probability(sum, tried);
    return left;
  });
  std::ranges::transform(targets, logits.begin(), [&](const Summary& target) {
    return static_cast<float>(std::log(probability(target.sum, log_gain)));
  });
  return logits;
}

}  // namespace

std::vector<float> best_constant(LossKind loss, size_t outputs, const EachRow& each_row) {
  std::vector<Summary> targets(outputs);
  each_target(outputs, each_row, [&](size_t output, double target, double weight) {
    Summary& seen = targets[output];
    seen = {seen.sum + weight * target, seen.weight + weight, std::min(seen.low, target), std::max(seen.high, target)};
  });
  if (is_softmax(loss)) return best_softmax(loss, targets);
  const bool needs_rows = loss == LossKind::absolute_error || loss == LossKind::huber;
  if (needs_rows) narrow_ranges(loss, targets, each_row);
  std::vector<float> logits(outputs);
  std::ranges::transform(targets, logits.begin(), [&](const Summary& target) {
    if (needs_rows) return static_cast<float>(std::midpoint(target.low, target.high));
    if (loss == LossKind::squared_error) return static_cast<float>(target.mean());
    // The binary losses are linear in the target.
    return static_cast<float>(
        root_of(-kFarLogit, kFarLogit, [&](double z) { return loss_term(loss, z, target.mean()).slope; }));
  });
  return logits;
}

}  // namespace tightfit
