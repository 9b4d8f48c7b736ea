#pragma once

#include <cstdint>
#include <vector>

#include "train/training_data.h"

namespace tightfit {

// Where the bias of a new output layer starts: at the weighted mean of each target over the fold's training rows, so
// that the first steps need not find it. Empty, for zeros, unless the task is a regression.
std::vector<float> output_bias_of(const TrainingData& data, int32_t fold);

}  // namespace tightfit
