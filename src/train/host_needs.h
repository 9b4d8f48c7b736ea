// What a job holds on the host beside its plan. These are bounds worked out from sizes, never readings of the process,
// so that the same job always gets the same plan.
#pragma once

#include "plan/plan.h"
#include "train/training_data.h"

namespace tightfit {

HostNeeds needs_of_training(const TrainingData& data, const Workload& workload, const Path& tokenizer_folder,
                            int threads);

// Work that ends before the tables are read.
void add_earlier_phase(MemoryItem phase, HostNeeds& needs);

// The metrics of each target, of one table.
size_t bytes_of_metrics_by_target(const LabelScheme& labels);

// A table that is streamed through a trained model.
struct StreamedTable {
  LongestRow longest;
  size_t scored_rows = 0;  // whose logits and targets are kept for the metrics
  bool token_ids = false;  // in place of text
  size_t held_bytes = 0;   // of a mean of several models, and of a submission
};

// The part of its needs that depends on the table.
size_t bytes_of_streaming(const StreamedTable& table, size_t outputs, int threads);
HostNeeds needs_of_prediction(const StreamedTable& table, size_t outputs, const Path& tokenizer_folder, int threads);

}  // namespace tightfit
