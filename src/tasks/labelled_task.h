// Holds what the tasks share that learn from labels, with one of Transformers' classifiers.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "data/labels/label_scheme.h"
#include "metrics/metrics.h"
#include "tasks/task.h"

namespace tightfit {

// Returns one output's decision in a task without classes: 0 or 1 for a label, and a regression's grade. `decisions`
// may be null.
std::string decided_cell(const LabelScheme& labels, size_t output, std::span<const float> logits,
                         std::span<const float> scores, double threshold, const Decisions* decisions);

// Its defaults treat each output as a yes-or-no question of its own.
class LabelledTask : public Task {
 public:
  explicit LabelledTask(LabelScheme labels) : labels_(std::move(labels)) {}
  const LabelScheme& labels() const { return labels_; }

  std::string_view name() const override { return name_of(labels_.task); }
  std::string description() const override { return labels_.description(); }
  TaskHead head() const override { return {static_cast<int64_t>(labels_.logits())}; }
  size_t width() const override { return labels_.outputs(); }
  std::vector<std::string> output_names() const override { return labels_.output_names(); }
  OutputActivation activation() const override { return OutputActivation::sigmoid; }

  NamedLoss loss(const LossSettings& settings) const override;
  std::unique_ptr<StepSource> steps(const LossSettings& settings, const FoldStart& fold) const override;
  std::vector<std::string> warnings(const SplitTargets& targets) const override;
  OutputStart output_start(const FoldStart& fold) const override;
  bool is_learnt_by(const ModelFolder& folder, const Targets& targets) const override;
  void report_output_layer(const FoldStart& fold, Observer& observer) const override;

  std::string chosen_metric(const std::string& name, const Targets& targets) const override;
  bool can_show_collapse(const Targets& targets, std::span<const uint32_t> rows) const override;

  bool has_baseline() const override { return true; }

  PredictionColumns columns(const PredictionFormat& format) const override;
  Sample read_sample(const SubmissionSettings& settings, std::string_view id_name) const override;
  double loss_of_row(const ScoredRows& set, size_t row) const override;
  RowComparison compare(const ScoredRows& set, size_t row) const override;
  Json::Object config_entries(const ModelRecord& record) const override { return classifier_entries(record); }
  std::string model_card(const CardFacts& facts) const override { return classifier_card(facts, python_scores()); }

 protected:
  static std::vector<NamedLoss> softmax_losses() {
    return {{"cross-entropy", LossKind::cross_entropy}, {"focal", LossKind::softmax_focal}};
  }

  // The first of each of these lists is the default.
  virtual std::vector<NamedLoss> losses() const;
  virtual std::vector<std::string> metric_names(const Targets& targets) const;
  virtual double loss_of_output(double logit, double target) const { return yes_or_no_loss(logit, target); }
  // Returns Python code that turns the logits, for which {} stands, into the predictions.
  virtual std::string_view python_scores() const { return "{}.sigmoid()"; }
  // This serves tasks in which a row has one class. `target` is the share of its true class, and `score` is the
  // probability of the predicted one.
  RowComparison compare_classes(const ScoredRows& set, size_t row, double target, double score) const;

 private:
  Metrics metrics(const ScoredRows& set) const override { return yes_or_no_metrics(set); }

  LabelScheme labels_;
};

}  // namespace tightfit
