#include "train/advice/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/wording.h"
#include "data/tokens/token_store.h"
#include "metrics/metrics.h"
#include "text/tokenizer.h"

namespace tightfit {
namespace {

constexpr int64_t kFewestStepsOfARun = 20;
// From this share of the default rate, more steps help more than a higher rate does.
constexpr double kUsualRate = 0.5;

struct Words {
  std::string finding;
  std::string remedy;
};

double steps_per_epoch(const TrainingJob& job) { return static_cast<double>(job.tuning.steps_per_epoch); }
double advised_steps(const TrainingJob& job) { return job.tuning.advised.epochs * steps_per_epoch(job); }
double total_steps(const TrainingJob& job) {
  return static_cast<double>(job.settings.steps.schedule(job.tuning.steps_per_epoch).total_steps);
}
double share_of_advised_rate(const TrainingJob& job) {
  return job.settings.steps.learning_rate / job.tuning.advised.lr;
}

Effort effort_of(const TrainingJob& job, double steps) {
  return {share_of_advised_rate(job), steps / advised_steps(job)};
}

// Deep pre-trained models are known to collapse. Random weights do too, but in a short run they are merely slow to
// start.
bool is_fragile(const TrainingJob& job, const Effort& effort) {
  return effort.rate > kUsualRate &&
         (job.settings.model.random_init ? effort.steps >= 1 : job.model.first.architecture->layers() >= 12);
}

// Gives a run so many steps, by the flag that this one has.
std::string length_flag(const TrainingJob& job, double steps) {
  if (job.settings.steps.max_steps) return fmt::format("--max-steps {:.0f}", std::ceil(steps));
  return fmt::format("--epochs {}", to_two_digits(steps / steps_per_epoch(job)));
}

// --lr switches the other defaults off, so those that matter are spelled out with it.
std::string flags_of(const TrainingJob& job, const Hyperparameters& values) {
  const Hyperparameters plain;
  std::string flags = fmt::format("--lr {} --head-lr {}", values.lr, values.head_lr.value_or(values.lr));
  if (values.warmup != plain.warmup && !job.settings.steps.warmup_steps)
    flags += fmt::format(" --warmup {}", values.warmup);
  if (values.head_start != plain.head_start) flags += " --head-start " + values.head_start;
  if (values.dropout) flags += fmt::format(" --dropout {}", *values.dropout);
  if (values.keep != plain.keep) flags += " --keep " + values.keep;
  return flags;
}

std::string stronger_flags(const TrainingJob& job) {
  if (share_of_advised_rate(job) > kUsualRate)
    return length_flag(job, std::max(advised_steps(job), 3 * total_steps(job)));
  return flags_of(job, job.tuning.advised) + " " + length_flag(job, std::max(advised_steps(job), total_steps(job)));
}

std::string gentler_flags(const TrainingJob& job) {
  Hyperparameters gentler = job.tuning.advised;
  if (!effort_of(job, total_steps(job)).is_too_fast()) {
    gentler.lr = to_two_digits(job.settings.steps.learning_rate / 3);
    gentler.head_lr = gentler.lr;
  }
  const std::string flags = flags_of(job, gentler);
  return job.tuning.has_given_length ? flags : flags + " " + length_flag(job, advised_steps(job));
}

std::string against_a_constant(const Curves& curves) {
  return fmt::format("{:.3g}, where ignoring the text gives {:.3g}", curves.loss, curves.prior_loss);
}

// Gives the model's score and the baseline's, each under its tuned decisions if those are better.
std::pair<double, double> rival_scores(const TrainResult& result, const std::string& metric) {
  const Metrics& baseline = result.baseline_metrics;
  return {result.decisions && result.decisions->used ? result.decisions->tuned : result.metrics.at(metric),
          baseline.at(baseline.contains("tuned_" + metric) ? "tuned_" + metric : metric)};
}

std::string loss_to_the_baseline(const TrainingJob& job, const TrainResult& result) {
  const std::string& metric = job.settings.selection.metric;
  const auto [own, baselines] = rival_scores(result, metric);
  return fmt::format("loses to the linear baseline: its {} is {:.4g}, against {:.4g}", metric, own, baselines);
}

std::string on_a_better_baseline(const TrainingJob& job, const TrainResult& result, int64_t rows) {
  const bool may_be_chance = rows < kRowsToCompareModels && !job.data.cross_validates && !job.data.valid_table;
  return fmt::format(
      "the model {}, on {}.\n{}", loss_to_the_baseline(job, result), counted(rows, "held-out row"),
      may_be_chance
          ? "On so few rows that may be chance. To compare the two on all the rows, pass --folds 5 and no "
            "--valid-fraction."
          : "Its curves show no fault, so try a --model that is larger, or that was pre-trained on texts like these.");
}

Words on_undertraining(const TrainingJob& job, const Evidence& evidence) {
  return {fmt::format("the model is undertrained: its training loss is still {}.", against_a_constant(evidence.curves)),
          fmt::format("Train again with {}.", stronger_flags(job))};
}

Words on_divergence(const TrainingJob& job, const Evidence& evidence) {
  const Curves& curves = evidence.curves;
  const bool had_fallen = curves.least_share < 0.8 * std::min(1.0, curves.share());
  return {fmt::format("training has diverged: its loss {} {}.", had_fallen ? "fell, and then rose to" : "ended at",
                      against_a_constant(curves)),
          fmt::format("The learning rate is too high, so train again with {}.", gentler_flags(job))};
}

Words on_overfitting(const TrainingJob& job, const Curves& curves, const HeldOutEvidence& held_out) {
  const std::string course =
      curves.least.step < curves.last.step
          ? fmt::format("rose from {:.3g} after step {} to {:.3g}", curves.least.loss, with_commas(curves.least.step),
                        curves.last.loss)
          : fmt::format("is {:.3g}, where ignoring the text gives {:.3g}", held_out.last_loss, held_out.constant_loss);
  const double steps = std::min(static_cast<double>(curves.least.step), static_cast<double>(curves.last.step) / 2);
  return {fmt::format("training has overfitted: the model fits its own rows well, and its held-out loss {}.", course),
          fmt::format("{} again with {}.",
                      job.settings.selection.keeps_best
                          ? "The best weights are kept, but a shorter run may end better, so train"
                          : "Train",
                      length_flag(job, steps))};
}

Words on_no_signal(const TrainingJob& job, int64_t rows) {
  const std::string finding = fmt::format(
      "the text does not seem to predict the labels: neither the model nor the linear baseline is clearly better than "
      "chance on the {}.",
      counted(rows, "held-out row"));
  const TokenStore& tokens = job.data.train.tokens;
  const EncodeOptions& encoding = job.settings.data.tokens.encoding;
  const int64_t limit = job.model.first.architecture->length_limit();
  const bool are_many_cut = 4 * tokens.truncated_rows() > static_cast<int64_t>(tokens.rows());
  if (are_many_cut && encoding.max_length < limit)
    return {finding, fmt::format("Many rows are cut short, so train again with --max-length {}.",
                                 std::min(limit, 4 * encoding.max_length))};
  if (are_many_cut && encoding.truncate != Truncate::both)
    return {finding, "Many rows are cut short, so train again with --truncate both."};
  if (job.data.trained_on_ids) return {finding, "Check that the labels are in the order of the rows of token ids."};
  return {finding,
          "Check that each label is still beside its own text, or name other columns with --text COL and --label COL."};
}

}  // namespace

bool may_have_collapsed(const TrainingJob& job, int64_t steps) {
  const Effort effort = effort_of(job, static_cast<double>(steps));
  return !effort.is_slight() && (effort.is_too_fast() || effort.steps >= 1 || is_fragile(job, effort));
}

std::string flags_for_a_stall(const TrainingJob& job) {
  const Effort effort = effort_of(job, total_steps(job));
  return effort.is_too_fast() || is_fragile(job, effort) ? gentler_flags(job) : stronger_flags(job);
}

Evidence evidence_of(const TrainingJob& job, const FoldResult& fold, const Curves& curves) {
  const Effort effort = effort_of(job, static_cast<double>(fold.steps));
  return {curves, effort, fold.collapsed, is_fragile(job, effort)};
}

bool is_behind_baseline(const TrainingJob& job, const TrainResult& result) {
  const std::string& metric = job.settings.selection.metric;
  if (!result.metrics.contains(metric) || !result.baseline_metrics.contains(metric)) return false;
  const auto [own, baselines] = rival_scores(result, metric);
  return higher_is_better(metric) ? own < baselines : own > baselines;
}

std::string advice_on(const TrainingJob& job, const Evidence& evidence, const TrainResult& result) {
  // Whoever asks for a few steps is trying the command out, and expects no good model.
  const bool is_a_trial = job.tuning.has_given_length && total_steps(job) < kFewestStepsOfARun;
  if (is_a_trial && !evidence.has_collapsed) return "";
  const Diagnosis diagnosis = diagnose(evidence);
  const HeldOutEvidence held_out = evidence.held_out.value_or(HeldOutEvidence{});
  const bool is_behind = held_out.is_behind_baseline;
  if (diagnosis == Diagnosis::healthy) return is_behind ? on_a_better_baseline(job, result, held_out.rows) : "";

  const Words words = diagnosis == Diagnosis::undertrained ? on_undertraining(job, evidence)
                      : diagnosis == Diagnosis::diverged   ? on_divergence(job, evidence)
                      : diagnosis == Diagnosis::overfitted ? on_overfitting(job, evidence.curves, held_out)
                                                           : on_no_signal(job, held_out.rows);
  return fmt::format(
      "{}{}{}\n{}", words.finding, evidence.has_collapsed ? " The predictions have collapsed to a constant." : "",
      is_behind && diagnosis != Diagnosis::no_signal ? " The model " + loss_to_the_baseline(job, result) + "." : "",
      words.remedy);
}

}  // namespace tightfit
