#include "tasks/head_start.h"

#include <algorithm>
#include <cmath>

namespace tightfit {

std::vector<float> bounded_prior(const StepSource& steps, size_t rows, OutputActivation activation) {
  std::vector<float> logits(steps.prior_logits().begin(), steps.prior_logits().end());
  if (activation == OutputActivation::identity) return logits;
  const float offset = activation == OutputActivation::softmax ? std::ranges::max(logits) : 0;
  const float farthest = std::log(2 * static_cast<float>(rows));
  for (float& logit : logits) logit = std::clamp(logit - offset, -farthest, farthest);
  return logits;
}

void start_at_prior(HeadStart start, std::span<const float> prior, OutputActivation activation, OutputStart& outputs) {
  // A softmax compares its logits, and the kept ones have an offset of their own.
  if (activation == OutputActivation::softmax && !std::ranges::all_of(outputs, &OutputRow::is_new)) return;
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].new_bias = prior[i];
    outputs[i].has_zero_weights = start == HeadStart::constant;
  }
}

}  // namespace tightfit
