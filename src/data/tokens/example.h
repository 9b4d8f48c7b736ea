// Defines Example, one tokenised row with its targets, as a view of memory that the caller keeps.
#pragma once

#include <cstdint>
#include <span>

namespace tightfit {

struct MaskedToken {
  int32_t place;  // the position in its row
  int32_t word;   // the token id that was there
};

// A model reads one sequence at a time. A row has several if it is cut into windows, or has one for each choice.
struct Sequence {
  int32_t length;          // 0 for a choice that the row lacks
  int32_t second_segment;  // from its own start
};

// A choice that a row lacks has this logit, and so a probability of 0.
inline constexpr float kLogitOfNoChoice = -1e4F;

// A word that has no token has this place, and logits of 0.
inline constexpr int32_t kNoPlace = -1;

struct Example {
  std::span<const int32_t> ids;    // at least one
  int32_t second_segment = 0;      // where token type 1 starts; `ids.size()` when every token has type 0
  uint32_t number = 0;             // the row's number in the data, which seeds its dropout
  std::span<const float> targets;  // one for each logit (a class is one-hot); unused in prediction
  float weight = 1;
  std::span<const float> target_weights;  // a further factor for each target; empty for all ones
  std::span<const MaskedToken> masked;    // what a masked language model is to predict
  std::span<const Sequence> sequences;    // those that `ids` holds back to back; empty if it is one
  // A tagger gives logits for each word, and these are the places in `ids` of the words' tokens, in ascending order.
  std::span<const int32_t> words;
  // Under distillation, each target also has a teacher's logit, and the teacher's share of its loss.
  std::span<const float> teacher_logits;
  std::span<const float> teacher_shares;

  size_t sequence_count() const { return sequences.empty() ? 1 : sequences.size(); }
  Sequence sequence(size_t index) const {
    return sequences.empty() ? Sequence{static_cast<int32_t>(ids.size()), second_segment} : sequences[index];
  }
};

}  // namespace tightfit
