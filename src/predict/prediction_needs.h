// Adds up what predicting holds in the host's memory beside its plan.
#pragma once

#include <string>
#include "data/rows/row_source.h"
#include "plan/plan.h"
#include "predict/trained_model.h"

namespace tightfit {

// Describes a table that is streamed through a trained model.
struct StreamedTable {
  LongestRow longest;
  size_t scored_rows = 0;  // whose logits and targets are kept for the metrics
  bool token_ids = false;  // in place of text
  size_t held_bytes = 0;   // of a mean of several models, and of a submission
  std::string text_template;
};

// Returns the part of `needs_of_prediction` that depends on the table.
size_t bytes_of_streaming(const StreamedTable& table, const TrainedModel& model, int threads);
HostNeeds needs_of_prediction(const StreamedTable& table, const TrainedModel& model, int threads);

}  // namespace tightfit
