// Answers `plan`: what a job needs in memory and on disk, and what its steps cost.
#pragma once

#include "plan/plan.h"
#include "runtime/backend.h"
#include "tightfit/results.h"
#include "train/job/training_job.h"

namespace tightfit {

// Describes the plan, and adds what the job's steps will cost.
PlanResult result_of(const Plan& plan, const TrainingJob& job, Backend& backend);
// Plans the job as a run would, and finds the least memory that would do.
PlanResult plan_training(const TrainingJob& job, Backend& backend);

}  // namespace tightfit
