// The tables of predictions in --out.
#pragma once

#include <cstdint>
#include <span>

#include "run_folder/run_folder.h"
#include "train/job/training_job.h"

namespace tightfit {

// Refuses --sample-submission or --submit without what it needs. It reads no file.
void check_submission_flags(const TrainOptions& options);
// Some rows of a table, in ascending order, and their logits.
struct PredictedRows {
  const Dataset& table;
  std::span<const uint32_t> rows;
  std::span<const float> logits;
};

// `oof.csv` for the rows of --train under folds, `test_predictions.csv` for those of --test, and else
// `valid_predictions.csv`.
void write_run_table(const RunFolder& out, const TrainingJob& job, const PredictedRows& predicted, Observer& observer);
// `submission.csv`, if the job has a sample. `logits` are those of all the rows of --test.
void write_run_submission(const RunFolder& out, const TrainingJob& job, std::span<const float> logits,
                          Observer& observer);

}  // namespace tightfit
