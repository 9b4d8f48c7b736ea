#pragma once

#include <cstdint>
#include <span>

#include "run_folder/run_folder.h"
#include "train/job/training_job.h"

namespace tightfit {

// What a run has come to.
struct RunFindings {
  const TrainingJob& job;
  const TrainResult& result;
  // The rows of `job.data.held_out_table()` that `result.metrics` are of, with their logits. There may be none.
  std::span<const uint32_t> rows;
  std::span<const float> logits;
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
