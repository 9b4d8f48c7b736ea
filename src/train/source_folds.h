// A second stage, whose --model is a run with folds. Each fold starts from the one of its own number.
#pragma once

#include <optional>
#include <string>

#include "train/training_job.h"

namespace tightfit {

// Whether that run has saved this fold.
bool has_source_fold(const TrainingJob& job, int32_t fold);
void check_source_folds(const TrainingJob& job);
// If rows that are held out here were trained on there, going by their ids.
std::optional<std::string> warning_of_leak(const TrainingJob& job);

}  // namespace tightfit
