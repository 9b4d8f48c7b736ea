// Writes the tables of predictions in --out.
#pragma once

#include <cstdint>
#include <span>

#include "base/observer.h"
#include "data/tokens/dataset.h"
#include "metrics/outputs.h"
#include "run_folder/run_folder.h"
#include "train/job/training_job.h"

namespace tightfit {

// Writes `oof.csv` for the rows of --train under folds, `test_predictions.csv` for those of --test, and else
// `valid_predictions.csv`. It also stores them for a blend.
void write_run_table(const RunFolder& out, const TrainingJob& job, const Dataset& table, std::span<const uint32_t> rows,
                     const Outputs& logits, Observer& observer);
// Writes `submission.csv`, if the job has a sample. `logits` are those of all the rows of --test.
void write_run_submission(const RunFolder& out, const TrainingJob& job, const Outputs& logits,
                          const std::optional<DecisionResult>& tuned, Observer& observer);

}  // namespace tightfit
