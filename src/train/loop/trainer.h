// Trains the folds of a run, one after another, with one model in memory.
#pragma once

#include <cstdint>
#include <vector>

#include "base/observer.h"
#include "learner/learner.h"
#include "metrics/outputs.h"
#include "runtime/backend.h"
#include "tightfit/results.h"
#include "train/job/training_job.h"
#include "train/loop/evaluator.h"
#include "train/loop/exporter.h"
#include "train/loop/run_clock.h"
#include "train/loop/training_loop.h"
#include "train/resume/resume_plan.h"
#include "train/resume/run_reporter.h"
#include "train/timing/time_limit.h"

namespace tightfit {

class Trainer {
 public:
  // Plans the run and reports the plan, but loads nothing and changes no file. Throws `DoesNotFit`.
  Trainer(const TrainingJob& job, const ResumePlan& resume, const Compute& compute, TimeLimit& time_limit,
          Observer& observer, RunReporter& reporter);

  void load();
  // Calls `begin_run`, and trains each fold that is left. The result has what only this process knows.
  TrainResult train_all_folds();

 private:
  // Trains one fold, exports it, predicts with it and writes its outcome. It gives false if --max-time stopped it. The
  // fold is then exported and scored only if no other has finished.
  bool train_fold(int32_t number, RunClock& clock);
  std::vector<Outputs> export_and_predict(FoldSchedule& fold, TrainingLoop& loop);
  bool collapses(FoldSchedule& fold, const Outputs& held_out_logits, int64_t steps) const;
  void export_fold(TrainingLoop& loop);

  const TrainingJob& job_;
  const ResumePlan& resume_;
  Backend& backend_;
  TimeLimit& time_limit_;
  Observer& observer_;
  RunReporter& reporter_;
  Exporter exporter_;
  Learner learner_;
  Evaluator evaluator_;
  PlanResult plan_;
};

}  // namespace tightfit
