// Tells the user what a job will do, before it starts.
#pragma once

#include <cstdint>

#include "base/observer.h"
#include "train/job/training_job.h"

namespace tightfit {

void report_job(const TrainingJob& job, int64_t devices, Observer& observer);

}  // namespace tightfit
