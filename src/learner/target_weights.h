// Works out how much each target counts in a step's loss. A NaN target is missing, and counts for nothing.
#pragma once

#include <span>

#include "data/tokens/example.h"

namespace tightfit {

// Returns what the step's loss is divided by: the sum over its rows, or over a tagger's words, of their
// targets' mean weight.
double weight_of(std::span<const Example> step);

// Returns how much one of a row's targets counts.
double target_weight(const Example& row, size_t target);

// These write a row's inputs to the loss, which are all finite.
void write_targets(const Example& row, std::span<float> out);
void write_weights(const Example& row, double factor, std::span<float> out);

}  // namespace tightfit
