#include "train/loop/run_review.h"

#include <algorithm>
#include <memory>

#include "data/splits/split.h"
#include "metrics/collapse.h"
#include "metrics/metrics.h"
#include "models/architecture.h"
#include "tasks/head_start.h"
#include "train/advice/advice.h"
#include "train/advice/diagnosis.h"
#include "train/baseline/linear_baseline.h"
#include "tuning/decision_tuning.h"
#include "tuning/parts.h"

namespace tightfit {
namespace {

// Writes the logits of the rows that one fold held out, from a baseline that is fitted on the fold's own training rows.
void predict_with_baseline(const TrainingJob& job, const FoldResult& fold, std::span<const uint32_t> rows,
                           Outputs& logits) {
  RowSplit split = job.data.split(static_cast<int32_t>(fold.fold));
  if (job.teacher) std::erase_if(split.train, [&](uint32_t row) { return !job.data.train.targets.has_a_label(row); });
  const std::unique_ptr<StepSource> steps = job.steps(split.train);
  const Architecture& model = *job.model.first.architecture;
  const double flops =
      6 * static_cast<double>(model.parameters_outside_embeddings()) * static_cast<double>(fold.tokens);
  const std::vector<float> prior = bounded_prior(*steps, split.train.size(), job.task().activation());
  LinearBaseline baseline({job.data.train, split.train, *steps, prior, job.learner.loss, model.vocabulary_size(),
                           job.settings.data.split.seed, flops});
  std::vector<int32_t> ids;
  for (const uint32_t row : split.valid) {
    ids.clear();
    const TokenStore& tokens = job.data.held_out_table().tokens;
    tokens.read(row, ids);
    if (tokens.forms() == 2) ids.resize(tokens.sequence(tokens.first_sequence(row)).length);
    const auto place = static_cast<size_t>(std::ranges::lower_bound(rows, row) - rows.begin());
    const std::span<float> own = logits.of_rows(place, place + 1);
    baseline.predict(ids, own);
    steps->restore_scale(own);
  }
}

// All folds share one constant, since their own would differ in a way that runs against their held-out labels.
void predict_the_prior(const TrainingJob& job, int64_t fold, Outputs& logits) {
  const std::vector<uint32_t> rows = job.data.split(static_cast<int32_t>(fold)).train;
  // The metrics have the task's plain loss, whatever the run trained with.
  const std::unique_ptr<StepSource> steps = job.task().steps({}, {job.model.first, job.learner, job.data.train, rows});
  std::vector<float> prior = bounded_prior(*steps, rows.size(), job.task().activation());
  steps->restore_scale(prior);
  for (size_t row = 0; row < logits.rows(); ++row) std::ranges::copy(prior, logits.of_rows(row, row + 1).begin());
}

std::optional<HeldOutEvidence> compare_with_baselines(const TrainingJob& job, std::span<const ScoredFold> folds,
                                                      const ScoredFold& judged, const ScoredRows& held_out,
                                                      TrainResult& result) {
  const Task& task = job.task();
  Outputs logits{held_out.outputs.starts};
  const ScoredRows other{held_out.targets, held_out.rows, logits};
  predict_the_prior(job, folds.front().result.fold, logits);
  // If the model's decisions were tuned, its rivals get the same chance.
  const auto score_rival = [&] {
    Metrics metrics = task.score(other);
    if (!result.decisions) return metrics;
    const std::string& metric = result.decisions->metric;
    const std::optional<DecisionResult> own =
        tune_decisions(task, other, keys_of(job.data.held_out_table(), other.rows), metric);
    if (own && own->used) metrics["tuned_" + metric] = own->tuned;
    return metrics;
  };
  result.constant_metrics = score_rival();
  for (const ScoredFold& fold : folds) predict_with_baseline(job, fold.result, held_out.rows, logits);
  result.baseline_metrics = score_rival();
  if (!result.baseline_metrics.contains("loss") || !result.constant_metrics.contains("loss")) return std::nullopt;

  const double constant_loss = result.constant_metrics.at("loss");
  // Labels that are all alike cannot show that there is no signal.
  const auto has_signal = [&](const ScoredRows& set, const Metrics& metrics) {
    return metrics.at("loss") < 0.9 * constant_loss || !task.can_show_collapse(set.targets, set.rows) ||
           follows_labels(set, task.activation());
  };
  const Curves& curves = judged.curves;
  const double gain = curves.last.score - curves.least.score;
  const bool has_kept_the_last = judged.result.kept_step == curves.last.step;
  return HeldOutEvidence{
      .rows = std::ssize(held_out.rows),
      .outputs = task.width(),
      .last_loss = has_kept_the_last ? result.metrics.at("loss") : curves.last.loss,
      .constant_loss = constant_loss,
      .model_has_signal = has_signal(held_out, result.metrics),
      .baseline_has_signal = has_signal(other, result.baseline_metrics),
      .is_behind_baseline = is_behind_baseline(job, result),
      .score_has_fallen = has_kept_the_last && (higher_is_better(job.settings.selection.metric) ? gain < 0 : gain > 0)};
}

}  // namespace

void review_run(const TrainingJob& job, std::span<const ScoredFold> folds, const ScoredRows& held_out,
                TrainResult& result, Observer& observer) {
  if (folds.empty() || !job.data.train.has_targets()) return;
  // One sound fold speaks for the rest, since they all have the same hyperparameters.
  const auto sound = std::ranges::find(folds, false, [](const ScoredFold& fold) { return fold.result.collapsed; });
  const ScoredFold& judged = sound != folds.end() ? *sound : folds.front();
  Evidence evidence = evidence_of(job, judged.result, judged.curves);
  if (result.metrics.contains("loss") && job.task().has_baseline())
    evidence.held_out = compare_with_baselines(job, folds, judged, held_out, result);

  // A fold of an earlier version has no curves, and its own warnings instead.
  if (judged.curves.steps == 0) return;
  // A run that --max-time has stopped may yet come right, unless it has collapsed.
  if (!judged.result.finished && !(judged.result.collapsed && may_have_collapsed(job, judged.result.steps))) return;
  const std::string advice = advice_on(job, evidence, result);
  if (advice.empty()) return;
  result.warnings.push_back(advice);
  observer.warning(advice);
}

}  // namespace tightfit
