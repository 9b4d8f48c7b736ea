// Declares how the training loop hands its results to the report, which is a later layer.
#pragma once

#include <cstdint>

#include "base/json.h"
#include "metrics/scored_rows.h"
#include "run_folder/run_folder.h"
#include "tightfit/results.h"
#include "train/job/training_job.h"

namespace tightfit {

// Holds the final results of a run.
struct RunFindings {
  const TrainingJob& job;
  const TrainResult& result;
  ScoredRows held_out;  // the rows that `result.metrics` are of; there may be none
};

// Writes the files that show a run: its report and its TensorBoard events.
class RunReporter {
 public:
  virtual ~RunReporter() = default;
  // This is called once the log holds all of the fold's earlier lines that are kept. Later lines are this fold's.
  virtual void fold_begins(const RunFolder& out, int32_t fold) = 0;
  virtual void logged(const JsonFields& line) = 0;
  virtual void conclude(const RunFolder& out, const RunFindings& findings) = 0;
};

}  // namespace tightfit
