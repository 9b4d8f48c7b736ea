// How the training loop hands its results to the report, which is a later layer.
#pragma once

#include <cstdint>

#include "base/json.h"
#include "metrics/scored_rows.h"
#include "run_folder/run_folder.h"
#include "tightfit/results.h"
#include "train/job/training_job.h"

namespace tightfit {

// What a run has come to.
struct RunFindings {
  const TrainingJob& job;
  const TrainResult& result;
  ScoredRows held_out;  // the rows that `result.metrics` are of; there may be none
};

// Writes the files of a run that are for looking at.
class RunReporter {
 public:
  virtual ~RunReporter() = default;
  // The log now has all that stays of this fold's earlier lines, and any that follow are this fold's.
  virtual void fold_begins(const RunFolder& out, int32_t fold) = 0;
  virtual void logged(const JsonFields& line) = 0;
  virtual void conclude(const RunFolder& out, const RunFindings& findings) = 0;
};

}  // namespace tightfit
