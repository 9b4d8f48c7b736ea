#pragma once

#include <span>

#include "data/targets.h"
#include "tightfit/results.h"

namespace tightfit {

// The metrics of a whole set, summed in double. `logits` holds the outputs of each of `rows` in turn.
Metrics compute_metrics(const Targets& targets, std::span<const uint32_t> rows, std::span<const float> logits);

}  // namespace tightfit
