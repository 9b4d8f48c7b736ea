// Runs the training loop of one fold, with its evaluations and checkpoints.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/json.h"
#include "base/observer.h"
#include "base/stopwatch.h"
#include "learner/learner.h"
#include "learner/saved_state.h"
#include "metrics/outputs.h"
#include "run_folder/checkpoints.h"
#include "run_folder/run_log.h"
#include "tasks/step_source.h"
#include "tightfit/results.h"
#include "train/job/training_job.h"
#include "train/loop/evaluator.h"
#include "train/loop/fold_progress.h"
#include "train/loop/run_clock.h"
#include "train/resume/resume_plan.h"
#include "train/resume/run_reporter.h"

namespace tightfit {

class TrainingLoop {
 public:
  // Goes back to the fold's newest sound checkpoint, or else to its start. The Learner holds the fold's first weights.
  TrainingLoop(const TrainingJob& job, const ResumePlan& resume, FoldSchedule& fold, Learner& learner,
               const Evaluator& evaluator, RunClock& clock, Observer& observer, RunReporter& reporter);

  // Returns false if --max-time stopped it, after saving a checkpoint.
  bool train();
  // Leaves the Learner with the weights that --keep names, and gives their logits for the held-out rows.
  Outputs choose_weights();
  // Saves a checkpoint after a request to stop, wherever that came, and returns a sentence on what can be resumed.
  std::string save_before_stopping();
  // If `write` fails, as on a full disk, this tries to save a checkpoint, and then fails with what can be resumed.
  void write_or_save(const std::function<void()>& write);

  FoldProgress& progress() { return progress_; }
  void warn(std::string_view text);
  void make_room(uint64_t bytes) const { checkpoints_.make_room(bytes, waiting_step()); }

 private:
  struct Unfinished {
    StepEntry entry;
    std::optional<double> prior_loss;
  };

  int64_t steps() const { return progress_.totals.steps; }
  bool is_over() const;
  int64_t waiting_step() const;
  // Gives the lines that the log lacked when the checkpoint was saved.
  Json::Array restore_checkpoint();
  void start_step();
  void finish_steps(size_t left_unfinished, bool shows_progress = true);
  void count_skipped(const StepEntry& entry);
  void watch_loss(const Unfinished& step);
  Metrics held_out_metrics() const;
  void evaluate(bool is_last);
  bool checkpoint_is_due(int64_t step) const;
  void save_checkpoint();
  void write_checkpoint();
  std::string what_is_saved() const;
  void store(const Path& file, Saved what, uint64_t bytes, std::span<const float> after);

  const TrainingJob& job_;
  const ResumePlan& resume_;
  FoldSchedule& fold_;
  Learner& learner_;
  const Evaluator& evaluator_;
  RunClock& clock_;
  Observer& observer_;
  Checkpoints checkpoints_;
  std::unique_ptr<StepSource> steps_;
  std::string activity_;
  FoldProgress progress_;
  std::optional<FoldLog> log_;
  std::deque<Unfinished> unfinished_;
  Outputs held_out_logits_;  // of the present weights, or empty
  int64_t saved_step_ = 0;
  double last_save_seconds_ = 0;
  Stopwatch since_last_step_;
  Stopwatch since_last_save_;
};

}  // namespace tightfit
