// Compares what a job will write and remove with what is in --out, before any training.
#pragma once

#include "run_folder/run_folder.h"
#include "train/job/training_job.h"
#include "train/resume/resume_plan.h"

namespace tightfit {

// In a folder that holds no run, this refuses anything under one of a run's names.
void check_folder_is_free(const RunFolder& out);
// Refuses a job that would write over a file of the user's, or remove one that it reads itself.
void check_files(const TrainingJob& job, const ResumePlan& plan);
// Whether the job's model or tokenizer lies in the folder.
bool reads_a_model_in(const TrainingJob& job, const Path& folder);

}  // namespace tightfit
