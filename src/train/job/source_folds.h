// A second stage, whose --model is a run with folds. Each fold starts from the one of its own number.
#pragma once

#include "train/job/training_job.h"

namespace tightfit {

// Whether that run has saved this fold.
bool has_source_fold(const TrainingJob& job, int32_t fold);
void check_source_folds(const TrainingJob& job);
}  // namespace tightfit
