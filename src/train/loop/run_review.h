// Scores the baselines beside a run's model, and advises on what the comparison and the curves show.
#pragma once

#include <span>

#include "base/observer.h"
#include "metrics/scored_rows.h"
#include "tightfit/results.h"
#include "train/advice/curves.h"
#include "train/job/training_job.h"

namespace tightfit {

// A fold whose predictions count.
struct ScoredFold {
  FoldResult result;
  Curves curves;
};

// `held_out` has the rows that those folds held out, in ascending order, and `result.metrics` are its scores.
void review_run(const TrainingJob& job, std::span<const ScoredFold> folds, const ScoredRows& held_out,
                TrainResult& result, Observer& observer);

}  // namespace tightfit
