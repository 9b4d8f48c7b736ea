#include "train/loop/time_forecast.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "base/sizes.h"
#include "run_folder/checkpoints.h"
#include "train/job/workload_survey.h"
#include "train/loop/run_parts.h"

namespace tightfit {
namespace {

FoldWork work_of(const TrainingJob& job, const RunStart& start, const FoldJob& fold) {
  const std::vector<CheckpointName> saved = Checkpoints(start.checkpoint_folder(), fold.number).names();
  return {.number = fold.number,
          .steps = fold.schedule.total_steps,
          .steps_done = start.continues() && !saved.empty() ? saved.front().step : 0,
          .step_tokens = static_cast<double>(tokens_in(job.data.train, fold.split.train)) /
                         static_cast<double>(fold.order.steps_per_epoch()),
          .steps_between_evaluations = fold.steps_between_evaluations,
          .held_out_tokens = tokens_in(job.data.held_out_table(), fold.split.valid)};
}

RunWork work_of(const TrainingJob& job, const RunStart& start, const FileSizes& sizes, std::span<const int32_t> folds) {
  const ClosingWork closing = closing_work(job, sizes, 0);
  RunWork work{.predicted_tokens = closing.predicted_tokens,
               .prediction_share = closing.prediction_share,
               .export_bytes = sizes.exports,
               .checkpoint_bytes = sizes.checkpoint,
               .best_weights_bytes = sizes.best_weights,
               .save_every = job.options.checkpointing.save_every};
  work.folds.reserve(folds.size());
  for (const int32_t fold : folds) work.folds.push_back(work_of(job, start, job.fold(fold)));
  return work;
}

// Predicts about so many tokens, in rows from all over the largest table, which measures the speed and changes no
// state.
void time_prediction(const RunParts& run, int64_t tokens) {
  const Dataset* table = &run.job.data.held_out_table();
  for (const Dataset* other : run.job.data.predicted_tables()) {
    if (other->tokens.tokens() > table->tokens.tokens()) table = other;
  }
  // The plan has room for the logits of no more.
  const size_t stride = divide_up(table->tokens.tokens(), std::min(tokens, run.job.learner.workload.prediction_tokens));
  std::vector<uint32_t> rows;
  rows.reserve(table->tokens.rows() / stride + 1);
  for (size_t row = 0; row < table->tokens.rows(); row += stride) rows.push_back(static_cast<uint32_t>(row));
  run.predict(*table, rows, "timing");
}

std::string what_may_end_it(const RunParts& run, double expected_seconds) {
  std::string text;
  if (const std::optional<double>& limit = run.time_limit.limit()) {
    text = fmt::format("; --max-time {} stop it within {}", expected_seconds > *limit ? "will" : "would",
                       format_duration(std::ceil(*limit)));
  }
  if (run.job.options.choosing.patience) text += "; --patience may end it sooner";
  return text;
}

}  // namespace

TimeForecast::TimeForecast(const TrainingJob& job, const RunStart& start, const FileSizes& sizes,
                           std::span<const int32_t> folds)
    : left_(work_of(job, start, sizes, folds)) {}

void TimeForecast::saw_step(int32_t fold, const StepEntry& step) {
  if (expected_seconds_) return;
  left_.saw_step(fold, step.step, step.tokens, step.seconds);
  if (since_first_step_) return;
  since_first_step_.emplace();
  first_step_seconds_ = step.seconds;
}

bool TimeForecast::is_due(const RunParts& run) const {
  return is_watching() && left_.is_known(first_step_seconds_ + since_first_step_->seconds(), run.time_limit.speeds());
}

void TimeForecast::announce_if_due(const RunParts& run) {
  if (is_due(run)) announce(run);
}

void TimeForecast::saw_training_end(const RunParts& run, bool finished) {
  if (!is_watching()) return;
  if (finished) left_.saw_training_end();
  // Under a limit, there may be no further step.
  if (run.time_limit.limit() || is_due(run)) announce(run);
}

void TimeForecast::announce(const RunParts& run) {
  const int64_t tokens = left_.tokens_to_time(run.time_limit.speeds());
  if (tokens > 0 && !run.is_out_of_time(0)) time_prediction(run, tokens);
  const double spent = run.time_limit.seconds_spent();
  expected_seconds_ = spent + left_.seconds(run.time_limit.speeds());
  run.observer.fact("time", fmt::format("expected to be {} in all, with {} spent so far{}",
                                        format_duration(std::ceil(*expected_seconds_)), format_duration(spent),
                                        what_may_end_it(run, *expected_seconds_)));
}

}  // namespace tightfit
