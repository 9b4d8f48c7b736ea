// Describes how a run's output layer is made from the one in the model's files, and how it maps to the labels' unit.
#pragma once

#include <cstdint>
#include <vector>

#include "data/tokens/label_scale.h"

namespace tightfit {

// An output's weights start as `factor * (stored[row] - stored[minus_row])`, where a row of -1 is left out.
struct OutputRow {
  int32_t row = -1;
  int32_t minus_row = -1;
  float factor = 1;
  float new_bias = 0;  // if it has no stored row, as is the next
  bool has_zero_weights = false;
  // The Learner holds the layer in standardised units. Stored rows, predictions and exports are in the labels' own.
  LabelScale scale;

  bool is_new() const { return row < 0; }
};

// It has one entry for each output. When it is empty, a stored layer of the right shape is taken as it is.
using OutputStart = std::vector<OutputRow>;

}  // namespace tightfit
