// Chooses and masks the tokens that a masked language model is to predict.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/files.h"
#include "base/random.h"
#include "data/tokens/example.h"

namespace tightfit {

// This is BERT's masking: of the chosen tokens, 80% become the mask token, 10% a random token, and 10% stay.
struct Masking {
  double rate = 0;
  int32_t mask_id = 0;
  int32_t vocabulary_size = 0;       // random token ids are below this
  std::vector<int32_t> special_ids;  // sorted; they are never chosen, and never drawn

  bool may_choose(int32_t id) const;
  // Chooses the fraction `rate` of the row's tokens, rounded at random and at least one, and adds them to `masked`.
  void apply(Key key, std::span<int32_t> ids, std::vector<MaskedToken>& masked) const;
};

// Refuses a tokenizer without a mask token that the model has an embedding for.
Masking masking_of(const Path& tokenizer_folder, double rate, int64_t model_vocabulary_size);

}  // namespace tightfit
