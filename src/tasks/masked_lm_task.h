// Implements masked-LM training, as `pretrain` does it. The host masks the rows, and the model's outputs are each row's
// sums of losses, hits and masked tokens.
#pragma once

#include <span>
#include <string>

#include "data/tokens/example.h"

namespace tightfit {

// Gives `row` the targets and the weight under which `LossKind::given` is the mean over a step's masked tokens.
// `targets` has room for the row's outputs.
void weigh_by_masks(Example& row, std::span<float> targets);

// Checks --metric, and gives the loss if that is empty. It needs no data.
std::string masked_lm_metric(const std::string& name);

}  // namespace tightfit
