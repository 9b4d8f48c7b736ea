// Implements multiclass classification, in which a row has one class, and a softmax gives the probabilities.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tasks/labelled_task.h"

namespace tightfit {

class MulticlassTask : public LabelledTask {
 public:
  using LabelledTask::LabelledTask;

  OutputActivation activation() const override { return OutputActivation::softmax; }
  PredictionColumns columns(const PredictionFormat& format) const override;
  std::string charts(const ScoredRows& set) const override;
  double loss_of_row(const ScoredRows& set, size_t row) const override;
  RowComparison compare(const ScoredRows& set, size_t row) const override;

 private:
  std::vector<NamedLoss> losses() const override { return softmax_losses(); }
  std::vector<std::string> metric_names(const Targets& targets) const override;
  Metrics metrics(const ScoredRows& set) const override { return multiclass_metrics(set); }
  std::string_view python_scores() const override { return "{}.softmax(-1)"; }
};

}  // namespace tightfit
