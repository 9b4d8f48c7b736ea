#include "train/output_bias.h"

#include <cmath>

namespace tightfit {

std::vector<float> output_bias_of(const TrainingData& data, int32_t fold) {
  if (data.labels().task != Task::regression) return {};
  const Dataset& train = data.train;
  std::vector<float> bias(data.labels().outputs());
  std::vector<double> sums(bias.size());
  std::vector<double> weights(bias.size());
  for (size_t row = 0; row < train.targets.rows(); ++row) {
    if (data.folds.of_row[row] == fold) continue;
    const double weight = train.weights.empty() ? 1 : train.weights[row];
    for (size_t output = 0; output < bias.size(); ++output) {
      const float target = train.targets.at(row, output);
      if (std::isnan(target)) continue;
      sums[output] += weight * target;
      weights[output] += weight;
    }
  }
  for (size_t output = 0; output < bias.size(); ++output) {
    if (weights[output] > 0) bias[output] = static_cast<float>(sums[output] / weights[output]);
  }
  return bias;
}

}  // namespace tightfit
