#pragma once

#include "tightfit/results.h"
#include "train/training_job.h"

namespace tightfit {

// Plans the job as a run would, and adds up what its steps will cost.
PlanResult plan_training(TrainingJob& job, Backend& backend);

}  // namespace tightfit
