// Puts into words what has gone wrong in a run, with the flags that should mend it.
#pragma once

#include <cstdint>
#include <string>

#include "tightfit/results.h"
#include "train/advice/curves.h"
#include "train/advice/diagnosis.h"
#include "train/job/training_job.h"

namespace tightfit {

// Whether so many steps could have collapsed the model. If not, predictions that vary little are only undertrained.
bool may_have_collapsed(const TrainingJob& job, int64_t steps);

// Gathers what a fold's own training shows. The caller adds what the held-out rows do.
Evidence evidence_of(const TrainingJob& job, const FoldResult& fold, const Curves& curves);

// Returns a warning with its remedy on a second line, or "" if all is well.
std::string advice_on(const TrainingJob& job, const Evidence& evidence, const TrainResult& result);

// Returns the flags to try when a fold learns nothing, and no more is known of why.
std::string flags_for_a_stall(const TrainingJob& job);

// Whether the model's --metric is worse than the baseline's.
bool is_behind_baseline(const TrainingJob& job, const TrainResult& result);

}  // namespace tightfit
