#include "learner/target_weights.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace tightfit {

double target_weight(const Example& row, size_t target) {
  if (std::isnan(row.targets[target])) return 0;
  return double{row.weight} * (row.target_weights.empty() ? 1 : row.target_weights[target]);
}

double weight_of(std::span<const Example> step) {
  double total = 0;
  for (const Example& row : step) {
    double sum = 0;
    for (size_t target = 0; target < row.targets.size(); ++target) sum += target_weight(row, target);
    if (sum > 0)
      total +=
          sum * static_cast<double>(std::max<size_t>(row.words.size(), 1)) / static_cast<double>(row.targets.size());
  }
  return total;
}

void write_targets(const Example& row, std::span<float> out) {
  if (row.targets.size() != out.size()) fail("A row has {} targets for {} logits.", row.targets.size(), out.size());
  std::ranges::transform(row.targets, out.begin(), [](float target) { return std::isnan(target) ? 0 : target; });
}

void write_weights(const Example& row, double factor, std::span<float> out) {
  for (size_t target = 0; target < out.size(); ++target)
    out[target] = static_cast<float>(target_weight(row, target) * factor);
}

}  // namespace tightfit
