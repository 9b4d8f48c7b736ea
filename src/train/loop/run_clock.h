// Keeps a run within --max-time, and says within its first minute how long the whole command will take.
#pragma once

#include <cstdint>
#include <optional>

#include "base/observer.h"
#include "base/stopwatch.h"
#include "run_folder/run_log.h"
#include "train/job/training_job.h"
#include "train/loop/evaluator.h"
#include "train/resume/resume_plan.h"
#include "train/timing/time_left.h"
#include "train/timing/time_limit.h"

namespace tightfit {

class RunClock {
 public:
  // Call `begin_run` first, so that the checkpoints are in place.
  RunClock(const TrainingJob& job, const ResumePlan& resume, TimeLimit& limit, const Evaluator& evaluator,
           Observer& observer);

  void saw_step(int32_t fold, const StepEntry& step);
  void saw_writing(uint64_t bytes, double seconds) { limit_.saw_writing(bytes, seconds); }
  // Whether --max-time is near, in a fold with so many held-out tokens.
  bool is_out_of_time(int64_t held_out_tokens) const;

  bool forecast_is_due() const;
  // These two may time some predictions, and so need every step to be finished. `finished` is false if --max-time has
  // ended the fold's training.
  void forecast_if_due();
  void saw_training_end(bool finished);
  // Returns nothing if the command took no step.
  std::optional<double> expected_seconds() const { return expected_seconds_; }

 private:
  bool is_watching() const { return since_first_step_ && !expected_seconds_; }
  void time_prediction(int64_t tokens) const;
  void forecast();

  const TrainingJob& job_;
  TimeLimit& limit_;
  const Evaluator& evaluator_;
  Observer& observer_;
  TimeLeft left_;
  std::optional<Stopwatch> since_first_step_;  // since that step ended
  double first_step_seconds_ = 0;
  std::optional<double> expected_seconds_;
};

}  // namespace tightfit
