// Joins the outcomes of all the folds in --out into the run's tables, report and summary.
#pragma once

#include "base/observer.h"
#include "run_folder/run_folder.h"
#include "tightfit/results.h"
#include "train/job/training_job.h"
#include "train/resume/run_reporter.h"

namespace tightfit {

// `result` brings what only the present process knows.
TrainResult merge_folds(const TrainingJob& job, const RunFolder& out, TrainResult result, Observer& observer,
                        RunReporter& reporter);

}  // namespace tightfit
