// Makes the changes to --out that a `ResumePlan` has decided on.
#pragma once

#include <optional>

#include "base/observer.h"
#include "train/job/training_job.h"
#include "train/resume/resume_plan.h"
#include "train/resume/run_reporter.h"

namespace tightfit {

// Applies the plan's actions. `recipe` is how the run is planned, if it has anything left to train.
void begin_run(const ResumePlan& plan, const TrainingJob& job, const std::optional<Recipe>& recipe, Observer& observer,
               RunReporter& reporter);
// Call this before the tables and the summary are written.
void end_training(const ResumePlan& plan, const TrainingJob& job, Observer& observer);
// Call this last. A replacement that has finished takes the earlier run's place.
void settle_run(const ResumePlan& plan, Observer& observer);

}  // namespace tightfit
