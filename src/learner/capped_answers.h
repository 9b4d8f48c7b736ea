// Gives a language model's answers in words where it caps its logits, as Gemma 2 does.
#pragma once

#include <optional>
#include <span>

#include "model_files/model_folder.h"

namespace tightfit {

// The cap is not linear, so the model must give each word's own logit, and not a difference of two.
class CappedAnswers {
 public:
  // Returns nothing unless the folder answers in words and has such a cap.
  static std::optional<CappedAnswers> of(const ModelFolder& folder);

  // The same model, with an output for each word.
  const ModelFolder& folder() const { return folder_; }
  int64_t words() const { return std::ssize(folder_.word_rows); }
  // Turns each row's logits of the words into its outputs.
  void apply(std::span<const float> of_words, std::span<float> outputs) const;

 private:
  CappedAnswers(ModelFolder folder, float cap);

  ModelFolder folder_;
  float cap_;
  bool subtracts_;  // the one output is the second word's logit less the first's
};

}  // namespace tightfit
