#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "base/stopwatch.h"
#include "run_folder/run_log.h"
#include "train/job/disk_needs.h"
#include "train/resume/run_start.h"
#include "train/timing/time_left.h"

namespace tightfit {

struct RunParts;

// Says once, within the first minute of training, how long the whole command will take.
class TimeForecast {
 public:
  // `folds` are those that the command will train. `start` has begun.
  TimeForecast(const TrainingJob& job, const RunStart& start, const FileSizes& sizes, std::span<const int32_t> folds);

  void saw_step(int32_t fold, const StepEntry& step);
  bool is_due(const RunParts& run) const;

  // These two need every step to be finished.

  // After a step, and before its evaluation or checkpoint.
  void announce_if_due(const RunParts& run);
  // `finished` is false if --max-time has ended the fold's training.
  void saw_training_end(const RunParts& run, bool finished);

  // Nothing if the command took no step.
  std::optional<double> expected_seconds() const { return expected_seconds_; }

 private:
  bool is_watching() const { return since_first_step_ && !expected_seconds_; }
  void announce(const RunParts& run);

  TimeLeft left_;
  std::optional<Stopwatch> since_first_step_;  // since its end
  double first_step_seconds_ = 0;
  std::optional<double> expected_seconds_;
};

}  // namespace tightfit
