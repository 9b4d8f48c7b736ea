// Starts the new rows of an output layer, as --head-start asks.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "metrics/scores.h"
#include "model_files/output_start.h"
#include "tasks/step_source.h"

namespace tightfit {

enum class HeadStart : uint8_t {
  random,   // as in Transformers
  prior,    // the bias is the best constant prediction
  constant  // the weights are zero too, so the model starts as that prediction
};

// Returns the best constant logits of so many training rows, where a class that never occurs counts as half a row.
std::vector<float> bounded_prior(const StepSource& steps, size_t rows, OutputActivation activation);

void start_at_prior(HeadStart start, std::span<const float> prior, OutputActivation activation, OutputStart& outputs);

}  // namespace tightfit
