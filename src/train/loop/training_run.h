// Runs a prepared job and writes the files in --out. Under MPI, only rank 0 does this.
#pragma once

#include "base/disks.h"
#include "base/observer.h"
#include "tightfit/results.h"
#include "train/job/training_job.h"
#include "train/resume/earlier_runs.h"
#include "train/resume/run_reporter.h"
#include "train/timing/time_limit.h"

namespace tightfit {

// `lock` is the one that `find_earlier_runs` was given.
TrainResult run_training(const TrainingJob& job, const EarlierRuns& earlier, FolderLock& lock, const Compute& compute,
                         TimeLimit& time_limit, Observer& observer, RunReporter& reporter);

}  // namespace tightfit
