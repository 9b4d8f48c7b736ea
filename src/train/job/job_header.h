// Tells the user what a job will do, before it starts.
#pragma once

#include <cstdint>

#include "base/observer.h"
#include "train/job/training_job.h"

namespace tightfit {

// `has_own_rate` says whether the user chose the learning rate.
void report_job(const TrainingJob& job, bool has_own_rate, int64_t devices, Observer& observer);

}  // namespace tightfit
