// Runs the MPI ranks other than 0 in a training run. Only rank 0 reads or writes the run's folder.
#pragma once

#include "ranks/ranks.h"
#include "runtime/backend.h"
#include "train/job/training_job.h"
#include "train/resume/resume_plan.h"
#include "train/resume/run_fingerprint.h"

namespace tightfit {

// Every rank calls this. It refuses ranks whose options, model or data differ.
void require_same_run(Ranks& ranks, const TrainingJob& job, RunFingerprint fingerprint);
// Rank 0 then calls this, to tell the others which folds are left and how an earlier run was planned.
void start_worker_ranks(Ranks& ranks, const ResumePlan& resume);

// This is the entry point of every other rank. It loads the model, and obeys rank 0 until the run ends.
void run_worker_rank(const TrainingJob& job, Backend& backend, Observer& observer);

}  // namespace tightfit
