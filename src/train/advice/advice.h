// Puts into words what has gone wrong in a run, with the flags that should mend it.
#pragma once

#include <cstdint>
#include <string>

#include "tightfit/results.h"
#include "train/advice/curves.h"
#include "train/advice/diagnosis.h"
#include "train/job/training_job.h"

namespace tightfit {

Effort effort_of(const TrainingJob& job, int64_t steps);

// Gathers what a fold's own training shows. The caller adds what the held-out rows do.
Evidence evidence_of(const TrainingJob& job, const FoldResult& fold, const Curves& curves);

// Returns a warning with its remedy on a second line, or "" if all is well.
std::string advice_on(const TrainingJob& job, const Evidence& evidence, const TrainResult& result);

// Returns the flags that lower the job's rate, after it has diverged.
std::string gentler_flags(const TrainingJob& job);
// Returns the remedy for a loss that is no better than the prior's, while the run goes on.
std::string remedy_for_a_stall(const TrainingJob& job);

// Whether the model's --metric is worse than the baseline's.
bool is_behind_baseline(const TrainingJob& job, const TrainResult& result);

}  // namespace tightfit
