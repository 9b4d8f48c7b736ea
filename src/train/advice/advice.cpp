#include "train/advice/advice.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/wording.h"
#include "data/tokens/token_store.h"
#include "metrics/metrics.h"
#include "text/tokenizer.h"
#include "train/settings/hyperparameters.h"

namespace tightfit {
namespace {

constexpr int64_t kFewestStepsOfARun = 20;

struct Words {
  std::string finding;
  std::string remedy;
};

double steps_per_epoch(const TrainingJob& job) { return static_cast<double>(job.fold(0).order.steps_per_epoch()); }
double total_steps(const TrainingJob& job) { return static_cast<double>(job.fold(0).schedule.total_steps); }

bool is_fragile(const TrainingJob& job) {
  return !job.settings.model.random_init && job.model.first.architecture->layers() >= 12;
}

// Gives a run so many steps, by the flag that this one has.
std::string length_flag(const TrainingJob& job, double steps) {
  if (job.settings.steps.max_steps) return fmt::format("--max-steps {:.0f}", std::ceil(steps));
  return fmt::format("--epochs {}", to_two_digits(steps / steps_per_epoch(job)));
}

// --lr switches the other defaults off, so those that matter are spelled out with it.
std::string flags_of(const Hyperparameters& values) {
  std::string flags = fmt::format("--lr {} --head-lr {}", values.lr, values.head_lr.value_or(values.lr));
  if (values.head_start != "random") flags += " --head-start " + values.head_start;
  if (values.dropout) flags += fmt::format(" --dropout {}", *values.dropout);
  return flags;
}

std::string stronger_flags(const TrainingJob& job) {
  const Hyperparameters& advised = job.tuning.advised;
  const double advised_steps = advised.epochs * steps_per_epoch(job);
  if (effort_of(job, 0).rate > 0.5) return length_flag(job, std::max(advised_steps, 3 * total_steps(job)));
  return flags_of(advised) + " " + length_flag(job, std::max(advised_steps, total_steps(job)));
}

std::string loss_to_the_baseline(const TrainingJob& job, const TrainResult& result) {
  const std::string& metric = job.settings.selection.metric;
  return fmt::format("loses to the linear baseline: its {} is {:.4g}, against {:.4g}", metric,
                     result.metrics.at(metric), result.baseline_metrics.at(metric));
}

std::string on_a_better_baseline(const TrainingJob& job, const TrainResult& result, int64_t rows) {
  const bool may_be_chance = rows < kRowsToCompareModels && !job.data.cross_validates && !job.data.valid_table;
  return fmt::format(
      "the model {}, on {}.\n{}", loss_to_the_baseline(job, result), counted(rows, "held-out row"),
      may_be_chance
          ? "On so few rows that may be chance. --folds 5 compares the two on all the rows."
          : "Its curves show no fault, so try a --model that is larger, or that was pre-trained on texts like these.");
}

Words on_undertraining(const TrainingJob& job, const Evidence& evidence) {
  return {fmt::format("the model is undertrained: its training loss is still {:.0f}% of that of the labels' prior, "
                      "which ignores the text.",
                      100 * evidence.curves.share()),
          fmt::format("Train again with {}.", stronger_flags(job))};
}

Words on_divergence(const TrainingJob& job, const Evidence& evidence) {
  const Curves& curves = evidence.curves;
  const std::string before = curves.least_share < 0.8 * curves.share()
                                 ? fmt::format("fell to {:.0f}% and then ", 100 * curves.least_share)
                                 : "";
  return {
      fmt::format(
          "training has diverged: its loss {}ended at {:.0f}% of that of the labels' prior, which ignores the text.",
          before, 100 * curves.share()),
      fmt::format("The rate is too high, so train again with {}.", gentler_flags(job))};
}

Words on_overfitting(const TrainingJob& job, const Evidence& evidence) {
  const Curves& curves = evidence.curves;
  const std::string course = curves.least.step < curves.last.step
                                 ? fmt::format("rose from {:.4g} after step {} to {:.4g}", curves.least.loss,
                                               with_commas(curves.least.step), curves.last.loss)
                                 : fmt::format("is {:.4g}, where a constant has {:.4g}", curves.last.loss,
                                               evidence.held_out.value().constant_loss);
  const double steps = std::min(static_cast<double>(curves.least.step), static_cast<double>(curves.last.step) / 2);
  return {fmt::format("the model has overfitted: its training loss fell to {:.0f}% of that of the labels' prior, and "
                      "its held-out loss {}.",
                      100 * curves.share(), course),
          fmt::format("Train again with {}.", length_flag(job, steps))};
}

Words on_no_signal(const TrainingJob& job, const Evidence& evidence) {
  const std::string finding = fmt::format(
      "the text does not seem to predict the labels: neither the model nor the linear baseline is clearly better than "
      "chance on the {}.",
      counted(evidence.held_out.value().rows, "held-out row"));
  const TokenStore& tokens = job.data.train.tokens;
  const EncodeOptions& encoding = job.settings.data.tokens.encoding;
  const int64_t limit = job.model.first.architecture->length_limit();
  const bool are_many_cut = 4 * tokens.truncated_rows() > static_cast<int64_t>(tokens.rows());
  if (are_many_cut && encoding.max_length < limit)
    return {finding, fmt::format("Many rows are cut short, so train again with --max-length {}.",
                                 std::min(limit, 4 * encoding.max_length))};
  if (are_many_cut && encoding.truncate != Truncate::both)
    return {finding, "Many rows are cut short, so train again with --truncate both."};
  return {finding,
          "Check that each label is still beside its own text, or name other columns with --text COL and --label COL."};
}

}  // namespace

Effort effort_of(const TrainingJob& job, int64_t steps) {
  const Hyperparameters& advised = job.tuning.advised;
  return {job.settings.steps.learning_rate / advised.lr,
          static_cast<double>(steps) / (advised.epochs * steps_per_epoch(job))};
}

Evidence evidence_of(const TrainingJob& job, const FoldResult& fold, const Curves& curves) {
  return {curves, effort_of(job, fold.steps), fold.collapsed, is_fragile(job)};
}

bool is_behind_baseline(const TrainingJob& job, const TrainResult& result) {
  const std::string& metric = job.settings.selection.metric;
  if (!result.metrics.contains(metric) || !result.baseline_metrics.contains(metric)) return false;
  const double lead = result.metrics.at(metric) - result.baseline_metrics.at(metric);
  return higher_is_better(metric) ? lead < 0 : lead > 0;
}

std::string gentler_flags(const TrainingJob& job) {
  Hyperparameters gentler = job.tuning.advised;
  if (!effort_of(job, 0).is_too_fast()) {
    gentler.lr = to_two_digits(job.settings.steps.learning_rate / 3);
    gentler.head_lr = gentler.lr;
  }
  return flags_of(gentler) + " " + length_flag(job, total_steps(job));
}

std::string remedy_for_a_stall(const TrainingJob& job) {
  const Effort effort = effort_of(job, 0);
  const bool is_too_fast =
      effort.is_too_fast() || ((is_fragile(job) || job.settings.model.random_init) && effort.rate > 0.5);
  return fmt::format("If that lasts, check the text and label columns, or start again with {}.",
                     is_too_fast ? gentler_flags(job) : stronger_flags(job));
}

std::string advice_on(const TrainingJob& job, const Evidence& evidence, const TrainResult& result) {
  // Whoever asks for a few steps is trying the command out, and expects no good model.
  const bool is_a_trial = job.tuning.has_given_length && total_steps(job) < kFewestStepsOfARun;
  if (is_a_trial && !evidence.has_collapsed) return "";
  const Diagnosis diagnosis = diagnose(evidence);
  const bool is_behind = evidence.held_out && evidence.held_out->is_behind_baseline;
  if (diagnosis == Diagnosis::healthy)
    return is_behind ? on_a_better_baseline(job, result, evidence.held_out->rows) : "";

  const Words words = diagnosis == Diagnosis::undertrained ? on_undertraining(job, evidence)
                      : diagnosis == Diagnosis::diverged   ? on_divergence(job, evidence)
                      : diagnosis == Diagnosis::overfitted ? on_overfitting(job, evidence)
                                                           : on_no_signal(job, evidence);
  return fmt::format(
      "{}{}{}\n{}", words.finding, evidence.has_collapsed ? " The predictions have collapsed to a constant." : "",
      is_behind && diagnosis != Diagnosis::no_signal ? " The model " + loss_to_the_baseline(job, result) + "." : "",
      words.remedy);
}

}  // namespace tightfit
