// Writes the `README.md` of an exported model. It is meant to be published, so it holds no local path.
#pragma once

#include <string>
#include <string_view>

#include "base/json.h"
#include "tasks/model_record.h"
#include "tightfit/results.h"

namespace tightfit {

struct CardFacts {
  const ModelRecord& record;
  JsonFields options;  // as the run's `config.json` has them
  const FoldResult& result;
  bool has_choice_head;  // the export is of Transformers' class for multiple choice
  bool has_own_code;     // Transformers needs the module in the model's folder
  bool can_pad = true;
};

// `scores` is Python code that turns the logits, for which {} stands, into the predictions.
std::string classifier_card(const CardFacts& facts, std::string_view scores);
std::string tagger_card(const CardFacts& facts);
std::string choice_card(const CardFacts& facts);
std::string masked_model_card(const CardFacts& facts);

}  // namespace tightfit
