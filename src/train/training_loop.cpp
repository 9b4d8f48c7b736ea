#include "train/training_loop.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <utility>

#include "base/error.h"
#include "base/stopwatch.h"
#include "train/metrics.h"
#include "train/objective.h"
#include "train/scores.h"
#include "train/workload_survey.h"

namespace tightfit {
namespace {

// Several, so that few are short, and yet a few seconds' work at most between reports.
constexpr int64_t kMicroBatchesPerChunk = 4;
// The loss on show is a mean over about this many steps.
constexpr int64_t kLossWindow = 20;

void require_finite_step(const StepEntry& entry) {
  if (std::isfinite(entry.loss) && std::isfinite(entry.gradient_norm)) return;
  const bool in_loss = !std::isfinite(entry.loss);
  fail(
      "step {}: the {} is {}, so training has stopped.\nTry {}a lower --lr, a longer --warmup, or labels on a smaller "
      "scale.",
      entry.step, in_loss ? "loss" : "gradient norm",
      std::isnan(in_loss ? entry.loss : entry.gradient_norm) ? "NaN" : "infinite",
      entry.loss_scale ? "--precision f32 (some models overflow f16), " : "");
}

}  // namespace

LoopResult run_training_loop(Learner& learner, TrainingJob& job, RunLog& log, Observer& observer) {
  const TrainingData& data = job.data;
  const int64_t total_steps = job.schedule.total_steps;
  LoopResult result;
  TrainResult& totals = result.totals;
  std::deque<StepEntry> unfinished;
  double recent_loss = 0;
  Stopwatch since_last_step;

  const auto finish_step = [&] {
    const StepResult step = learner.finish_step();
    StepEntry entry = unfinished.front();
    unfinished.pop_front();
    entry.loss = step.loss;
    entry.gradient_norm = step.gradient_norm;
    entry.seconds = std::exchange(since_last_step, {}).seconds();
    if (job.learner.compute == DType::f16) entry.loss_scale = step.loss_scale;
    log.add_step(entry);
    require_finite_step(entry);
    totals.steps = entry.step;
    totals.tokens += entry.tokens;
    totals.train_seconds += entry.seconds;
    recent_loss += (step.loss - recent_loss) / static_cast<double>(std::min(totals.steps, kLossWindow));
    observer.progress(
        {"training", "step", totals.steps, total_steps, totals.tokens, totals.train_seconds, recent_loss});
  };

  Objective objective(job.options, data.train, data.split.train);
  for (int64_t step = 0; step < total_steps; ++step) {
    const std::span<const uint32_t> rows = job.order.rows_of(step);
    unfinished.push_back({.step = step + 1, .rate = job.schedule.at(step), .tokens = tokens_in(data.train, rows)});
    learner.start_step({objective.examples(rows), step, unfinished.back().rate});

    const bool due = (step + 1) % job.order.steps_per_epoch() == 0 || step + 1 == total_steps;
    while (unfinished.size() > (due ? 0 : learner.steps_ahead())) finish_step();
    if (!due || data.split.valid.empty()) continue;
    result.valid_logits = std::vector<float>();  // so that two tables are never held at once
    result.valid_logits = predict_rows(learner, data.valid(), data.split.valid, "evaluating", observer);
    totals.metrics = compute_metrics(data.valid().targets, data.split.valid, result.valid_logits);
    log.add_evaluation(totals.steps, totals.metrics);
    observer.evaluated(fmt::format("validation after step {}", totals.steps), totals.metrics);
    since_last_step = {};
  }
  return result;
}

std::vector<float> predict_rows(Learner& learner, const Dataset& data, std::span<const uint32_t> rows,
                                std::string_view activity, Observer& observer) {
  const size_t outputs = data.targets.outputs();
  std::vector<float> logits(rows.size() * outputs);
  ExampleBuffer buffer;
  const Stopwatch stopwatch;
  const Plan& plan = learner.plan();
  const int64_t chunk_tokens =
      kMicroBatchesPerChunk * plan.recipe.layout.devices * plan.prediction_batches.limit.tokens;
  int64_t tokens = 0;
  for (size_t start = 0, end = 0; start < rows.size(); start = end) {
    const int64_t limit = tokens + chunk_tokens;
    do {
      tokens += data.tokens.length(rows[end++]);
    } while (end < rows.size() && tokens + data.tokens.length(rows[end]) <= limit);
    const std::span<float> chunk = std::span(logits).subspan(start * outputs, (end - start) * outputs);
    learner.predict(buffer.gather(data, rows.subspan(start, end - start), false), chunk);
    require_finite(chunk);
    observer.progress({activity, "row", static_cast<int64_t>(end), std::ssize(rows), tokens, stopwatch.seconds()});
  }
  return logits;
}

}  // namespace tightfit
