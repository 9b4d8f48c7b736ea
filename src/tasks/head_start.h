// Starts the new rows of an output layer, as --head-start asks.
#pragma once

#include <cstdint>
#include <span>

#include "metrics/scores.h"
#include "model_files/output_start.h"

namespace tightfit {

enum class HeadStart : uint8_t {
  random,   // as in Transformers
  prior,    // the bias is the best constant prediction
  constant  // the weights are zero too, so the model starts as that prediction
};

// `prior` has the best constant logits of so many training rows.
void start_at_prior(HeadStart start, std::span<const float> prior, size_t rows, OutputActivation activation,
                    OutputStart& outputs);

}  // namespace tightfit
