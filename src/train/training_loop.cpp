#include "train/training_loop.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/stopwatch.h"
#include "train/metrics.h"
#include "train/scores.h"

namespace tightfit {
namespace {

// Several micro-batches, so that few are short, and yet a few seconds' work at most between reports.
constexpr int64_t kPredictionChunkTokens = 8192;
// The loss on show is a mean over about this many steps.
constexpr int64_t kLossWindow = 20;
// Looking through more rows than this for the fullest step would delay the start.
constexpr int64_t kMostRowsSurveyed = 20'000'000;

int64_t tokens_in(const Dataset& data, std::span<const uint32_t> rows) {
  int64_t tokens = 0;
  for (const uint32_t row : rows) tokens += data.tokens.length(row);
  return tokens;
}

void require_finite_step(const StepEntry& entry) {
  if (std::isfinite(entry.loss) && std::isfinite(entry.gradient_norm)) return;
  const bool in_loss = !std::isfinite(entry.loss);
  fail(
      "step {}: the {} is {}, so training has stopped.\nTry a lower --lr, a longer --warmup, or labels on a smaller "
      "scale.",
      entry.step, in_loss ? "loss" : "gradient norm",
      std::isnan(in_loss ? entry.loss : entry.gradient_norm) ? "NaN" : "infinite");
}

}  // namespace

LoopResult run_training_loop(Learner& learner, const TrainingData& data, StepOrder& order, const RateSchedule& schedule,
                             RunLog& log, Observer& observer) {
  LoopResult result;
  TrainResult& totals = result.totals;
  ExampleBuffer buffer;
  double recent_loss = 0;
  while (totals.steps < schedule.total_steps) {
    const std::span<const uint32_t> rows = order.rows_of(totals.steps);
    const std::span<const Example> examples = buffer.gather(data.train, rows);
    const double rate = schedule.at(totals.steps);
    const Stopwatch stopwatch;
    const StepResult step = learner.step(examples, totals.steps, rate);
    const double seconds = stopwatch.seconds();

    const StepEntry entry = {++totals.steps, step.loss, rate, step.gradient_norm, tokens_in(data.train, rows), seconds};
    log.add_step(entry);
    require_finite_step(entry);
    totals.tokens += entry.tokens;
    totals.train_seconds += seconds;
    recent_loss += (step.loss - recent_loss) / static_cast<double>(std::min(totals.steps, kLossWindow));
    observer.progress(
        {"training", "step", totals.steps, schedule.total_steps, totals.tokens, totals.train_seconds, recent_loss});

    const bool due = totals.steps % order.steps_per_epoch() == 0 || totals.steps == schedule.total_steps;
    if (!due || data.split.valid.empty()) continue;
    result.valid_logits = std::vector<float>();  // so that two tables are never held at once
    result.valid_logits = predict_rows(learner, data.valid(), data.split.valid, "evaluating", observer);
    totals.metrics = compute_metrics(data.valid().targets, data.split.valid, result.valid_logits);
    log.add_evaluation(totals.steps, totals.metrics);
    observer.evaluated(fmt::format("validation after step {}", totals.steps), totals.metrics);
  }
  return result;
}

std::vector<float> predict_rows(Learner& learner, const Dataset& data, std::span<const uint32_t> rows,
                                std::string_view activity, Observer& observer) {
  const size_t outputs = data.targets.outputs();
  std::vector<float> logits(rows.size() * outputs);
  ExampleBuffer buffer;
  const Stopwatch stopwatch;
  int64_t tokens = 0;
  for (size_t start = 0, end = 0; start < rows.size(); start = end) {
    const int64_t limit = tokens + kPredictionChunkTokens;
    do {
      tokens += data.tokens.length(rows[end++]);
    } while (end < rows.size() && tokens + data.tokens.length(rows[end]) <= limit);
    const std::span<float> chunk = std::span(logits).subspan(start * outputs, (end - start) * outputs);
    learner.predict(buffer.gather(data, rows.subspan(start, end - start)), chunk);
    require_finite(chunk);
    observer.progress({activity, "row", static_cast<int64_t>(end), std::ssize(rows), tokens, stopwatch.seconds()});
  }
  return logits;
}

Workload workload_of(const TrainingData& data, StepOrder& order, int64_t steps) {
  Workload workload = {.step_rows = std::ssize(order.rows_of(0)), .longest_row = data.longest_row()};
  if (steps > kMostRowsSurveyed / workload.step_rows) {
    workload.step_tokens = workload.step_rows * data.train.tokens.longest_row();
    return workload;
  }
  for (int64_t step = 0; step < steps; ++step) {
    workload.step_tokens = std::max(workload.step_tokens, tokens_in(data.train, order.rows_of(step)));
  }
  return workload;
}

}  // namespace tightfit
