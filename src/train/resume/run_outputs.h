// Compares what a job will write and remove with what is in --out, before any training.
#pragma once

#include <cstdint>
#include <span>

#include "run_folder/run_folder.h"
#include "train/job/training_job.h"

namespace tightfit {

// In a folder that holds no run, refuses anything under one of a run's names.
void check_folder_is_free(const RunFolder& out);

// Refuses a file that the manifest of `out` does not list, if the job would write it, or if `predict` would take it for
// the job's model.
void check_outputs_are_free(const TrainingJob& job, std::span<const int32_t> exported_folds, const RunFolder& out);
void check_checkpoints_are_free(const TrainingJob& job, const Path& folder);

// Whether the job's model or tokenizer lies in the folder.
bool reads_a_model_in(const TrainingJob& job, const Path& folder);
// Refuses a job that reads one of the files of the run in `out`. A model may be trained further in its own place, since
// it stays there until the new one takes that place.
void check_inputs_stay(const TrainingJob& job, const RunFolder& out);

}  // namespace tightfit
