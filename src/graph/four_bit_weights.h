// Holds the frozen matrices of a built model's blocks in 4 bits.
#pragma once

#include <functional>
#include <optional>

#include "graph/model.h"

namespace tightfit {

// Gives the format for a matrix, or nothing to leave it as it is.
using FourBitChoice = std::function<std::optional<FourBits>(const Parameter& matrix)>;

// Asks about the pretrained weight of each linear layer in the blocks. It must come before `quantise_products`.
void hold_in_four_bits(Model& model, const FourBitChoice& choose);

}  // namespace tightfit
