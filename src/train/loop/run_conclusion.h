#pragma once

#include "train/resume/run_reporter.h"

namespace tightfit {

// Joins the outcomes of all the folds that --out has into the run's tables, report and summary. `result` brings what
// only the present process knows.
TrainResult conclude_run(const TrainingJob& job, const RunFolder& out, TrainResult result, Observer& observer,
                         RunReporter& reporter);

}  // namespace tightfit
