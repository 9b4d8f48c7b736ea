#include "train/loop/run_clock.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "base/sizes.h"
#include "data/tokens/dataset.h"
#include "run_folder/checkpoints.h"
#include "train/job/workload_survey.h"

namespace tightfit {
namespace {

ClosingWork closing_work(const TrainingJob& job, int64_t held_out_tokens) {
  const FileSizes& sizes = job.file_sizes;
  // A backward pass costs at least as much as the forward one, unless it stops at frozen layers.
  ClosingWork work = {held_out_tokens, sizes.checkpoint + sizes.best_weights + sizes.exports,
                      job.learner.frozen_layers ? 1 : 0.5};
  for (const Dataset* table : job.data.predicted_tables()) work.predicted_tokens += table->tokens.tokens();
  return work;
}

FoldWork work_of(const TrainingJob& job, const ResumePlan& resume, const FoldSchedule& fold) {
  const std::vector<CheckpointName> saved = Checkpoints(resume.checkpoint_folder, fold.number).names();
  return {.number = fold.number,
          .steps = fold.schedule.total_steps,
          .steps_done = resume.continues && !saved.empty() ? saved.front().step : 0,
          .step_tokens = static_cast<double>(tokens_in(job.data.train, fold.split.train)) /
                         static_cast<double>(fold.order.steps_per_epoch() * job.data.train.tokens.forms()),
          .steps_between_evaluations = fold.steps_between_evaluations,
          .held_out_tokens = tokens_in(job.data.held_out_table(), fold.split.valid)};
}

RunWork work_of(const TrainingJob& job, const ResumePlan& resume) {
  const ClosingWork closing = closing_work(job, 0);
  RunWork work{.predicted_tokens = closing.predicted_tokens,
               .prediction_share = closing.prediction_share,
               .export_bytes = job.file_sizes.exports,
               .checkpoint_bytes = job.file_sizes.checkpoint,
               .best_weights_bytes = job.file_sizes.best_weights,
               .save_every = job.settings.checkpoints.save_every};
  work.folds.reserve(resume.folds_to_train.size());
  for (const int32_t fold : resume.folds_to_train) work.folds.push_back(work_of(job, resume, job.fold(fold)));
  return work;
}

}  // namespace

RunClock::RunClock(const TrainingJob& job, const ResumePlan& resume, TimeLimit& limit, const Evaluator& evaluator,
                   Observer& observer)
    : job_(job), limit_(limit), evaluator_(evaluator), observer_(observer), left_(work_of(job, resume)) {}

void RunClock::saw_step(int32_t fold, const StepEntry& step) {
  limit_.saw_step(step.tokens, step.seconds);
  if (expected_seconds_) return;
  left_.saw_step(fold, step.step, step.tokens, step.seconds);
  if (since_first_step_) return;
  since_first_step_.emplace();
  first_step_seconds_ = step.seconds;
}

bool RunClock::is_out_of_time(int64_t held_out_tokens) const {
  return limit_.is_near(closing_work(job_, held_out_tokens));
}

bool RunClock::forecast_is_due() const {
  return is_watching() && left_.is_known(first_step_seconds_ + since_first_step_->seconds(), limit_.speeds());
}

void RunClock::forecast_if_due() {
  if (forecast_is_due()) forecast();
}

void RunClock::saw_training_end(bool finished) {
  if (!is_watching()) return;
  if (finished) left_.saw_training_end();
  // Under a limit, there may be no further step.
  if (limit_.limit() || forecast_is_due()) forecast();
}

// Measures the speed of prediction on about so many tokens, from all over the largest table. It changes no state.
void RunClock::time_prediction(int64_t tokens) const {
  const Dataset* table = &job_.data.held_out_table();
  for (const Dataset* other : job_.data.predicted_tables()) {
    if (other->tokens.tokens() > table->tokens.tokens()) table = other;
  }
  // The plan has room for the logits of only `prediction_tokens`.
  const size_t stride = divide_up(table->tokens.tokens(), std::min(tokens, job_.learner.workload.prediction_tokens));
  std::vector<uint32_t> rows;
  rows.reserve(table->tokens.rows() / stride + 1);
  for (size_t row = 0; row < table->tokens.rows(); row += stride) rows.push_back(static_cast<uint32_t>(row));
  evaluator_.predict(*table, rows, "timing");
}

void RunClock::forecast() {
  const int64_t tokens = left_.tokens_to_time(limit_.speeds());
  if (tokens > 0 && !is_out_of_time(0)) time_prediction(tokens);
  const double spent = limit_.seconds_spent();
  expected_seconds_ = spent + left_.seconds(limit_.speeds());
  std::string text = fmt::format("expected to be {} in all, with {} spent so far",
                                 format_duration(std::ceil(*expected_seconds_)), format_duration(spent));
  if (const std::optional<double>& limit = limit_.limit())
    text += fmt::format("; --max-time {} stop it within {}", expected_seconds_ > limit ? "will" : "would",
                        format_duration(std::ceil(*limit)));
  if (job_.settings.selection.patience) text += "; --patience may end it sooner";
  observer_.fact("time", text);
}

}  // namespace tightfit
