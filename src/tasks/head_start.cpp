#include "tasks/head_start.h"

#include <algorithm>
#include <cmath>

namespace tightfit {

void start_at_prior(HeadStart start, std::span<const float> prior, size_t rows, OutputActivation activation,
                    OutputStart& outputs) {
  const bool is_softmax = activation == OutputActivation::softmax;
  // A softmax compares its logits, and the kept ones have an offset of their own.
  if (start == HeadStart::random || outputs.empty() ||
      (is_softmax && !std::ranges::all_of(outputs, &OutputRow::is_new)))
    return;
  const float offset = is_softmax ? std::ranges::max(prior) : 0;
  // A class that never occurs starts as if it had half a row.
  const float farthest = activation == OutputActivation::identity ? INFINITY : std::log(2 * static_cast<float>(rows));
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i].new_bias = std::clamp(prior[i] - offset, -farthest, farthest);
    outputs[i].has_zero_weights = start == HeadStart::constant;
  }
}

}  // namespace tightfit
