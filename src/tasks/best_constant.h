// Finds the best prediction that ignores the text, against which the loop judges the training loss.
#pragma once

#include <functional>
#include <vector>

#include "data/tokens/example.h"
#include "graph/ops/loss.h"

namespace tightfit {

// Calls its argument on each of some rows.
using EachRow = std::function<void(const std::function<void(const Example&)>&)>;

// Returns the logits that give those rows the least loss, if all rows must have the same.
std::vector<float> best_constant(LossKind loss, size_t outputs, const EachRow& each_row);

}  // namespace tightfit
