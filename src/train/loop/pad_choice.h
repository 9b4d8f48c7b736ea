// Chooses the token that a decoder's export pads with.
#pragma once

#include <cstdint>
#include <optional>

#include "text/pad_tokens.h"
#include "train/job/training_job.h"

namespace tightfit {

// Transformers pools the last token that is not padding, so the pad token must be neither an end token nor one that a
// row starts or ends with.
struct PadChoice {
  std::optional<int32_t> id;        // none, if every candidate is in use
  std::optional<int32_t> source;    // the source tokenizer's, unless it is also a token at an end of some row
  std::optional<PadTokens> tokens;  // none without a tokenizer
};

// It reads the tokenizer, so call it before any weight is loaded.
PadChoice choose_pad(const TrainingJob& job);

}  // namespace tightfit
