#pragma once

#include <functional>

#include "tiny_run.h"

namespace tightfit {

// What the steps added to the weights, which themselves would agree even with no update.
inline std::vector<float> changes(const TinyRun& run, int steps) {
  std::vector<float> weights = run.train(steps).state;
  std::ranges::transform(weights, run.train(0).state, weights.begin(), std::minus());
  return weights;
}

}  // namespace tightfit
