// Gathers what the command says of a run at its end.
#pragma once

#include "tightfit/results.h"
#include "train/job/training_job.h"

namespace tightfit {

// Call this once the run's files are in their final place.
RunEnding ending_of(const TrainingJob& job, const TrainResult& result);

}  // namespace tightfit
