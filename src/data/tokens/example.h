// Defines Example, one tokenised row with its targets, as a view of memory that the caller keeps.
#pragma once

#include <cstdint>
#include <span>

namespace tightfit {

struct MaskedToken {
  int32_t place;  // the position in its row
  int32_t word;   // the token id that was there
};

struct Example {
  std::span<const int32_t> ids;    // at least one
  int32_t second_segment = 0;      // where token type 1 starts; `ids.size()` when every token has type 0
  uint32_t number = 0;             // the row's number in the data, which seeds its dropout
  std::span<const float> targets;  // one for each logit (a class is one-hot); unused in prediction
  float weight = 1;
  std::span<const float> target_weights;  // a further factor for each target; empty for all ones
  std::span<const MaskedToken> masked;    // what a masked language model is to predict
};

}  // namespace tightfit
