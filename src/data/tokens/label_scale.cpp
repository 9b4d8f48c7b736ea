#include "data/tokens/label_scale.h"

#include <cmath>

namespace tightfit {

std::vector<Moments> moments_of(const Dataset& data, std::span<const uint32_t> rows) {
  std::vector<Moments> moments(data.targets.outputs());
  std::vector<double> weights(moments.size());
  const auto each_target = [&](const auto& visit) {
    for (const uint32_t row : rows) {
      for (size_t output = 0; output < moments.size(); ++output) {
        const double target = data.targets.at(row, output);
        if (!std::isnan(target)) visit(output, target, data.weights.empty() ? 1.0 : data.weights[row]);
      }
    }
  };
  each_target([&](size_t output, double target, double weight) {
    moments[output].mean += weight * target;
    weights[output] += weight;
  });
  for (size_t output = 0; output < moments.size(); ++output) {
    if (weights[output] > 0) moments[output].mean /= weights[output];
  }
  each_target([&](size_t output, double target, double weight) {
    moments[output].deviation += weight * std::pow(target - moments[output].mean, 2);
  });
  for (size_t output = 0; output < moments.size(); ++output) {
    if (weights[output] > 0) moments[output].deviation = std::sqrt(moments[output].deviation / weights[output]);
  }
  return moments;
}

bool LabelScale::survives_in(DType dtype) const {
  constexpr float kMostShift = 10;  // in units
  constexpr float kLargestUnit = 100;
  if (dtype == DType::f32) return true;
  return std::abs(shift) <= kMostShift * unit &&
         (dtype != DType::f16 || (unit <= kLargestUnit && unit >= 1 / kLargestUnit));
}

LabelScale scale_for(Moments moments, Standardizing standardizing) {
  if (standardizing == Standardizing::none) return {};
  const bool shifts = standardizing == Standardizing::shift_and_scale;
  const auto unit = static_cast<float>(shifts ? moments.deviation : std::hypot(moments.mean, moments.deviation));
  // If the labels are all the same, their deviation is only rounding error.
  const bool has_spread = std::isnormal(unit) && unit > 1e-9 * std::abs(moments.mean);
  return {shifts ? static_cast<float>(moments.mean) : 0, has_spread ? unit : 1};
}

}  // namespace tightfit
