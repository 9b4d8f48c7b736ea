#include "tasks/multiclass_task.h"

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "charts/confusion.h"
#include "charts/html.h"
#include "outputs/table_writer.h"
#include "tasks/registry.h"

namespace tightfit {

PredictionColumns MulticlassTask::columns(const PredictionFormat& format) const {
  std::vector<std::string> names = labels().table_columns();
  if (names.size() > 1) names = {"label"};
  if (format.kind != PredictionFormat::Kind::predicted_class) {
    for (const std::string& name : labels().classes)
      names.push_back((format.kind == PredictionFormat::Kind::logit ? "logit_" : "p_") + name);
  }
  return {std::move(names),
          [this, kind = format.kind, decisions = format.decisions, scores = std::vector<float>(width())](
              std::span<const float> logits, TableWriter& table) mutable {
            const bool is_tuned = decisions && kind == PredictionFormat::Kind::predicted_class;
            table.cell(labels().classes[is_tuned ? decisions->predicted_class(logits) : place_of_largest(logits)]);
            if (kind == PredictionFormat::Kind::predicted_class) return;
            write_scores(logits, scores);
            for (const float value : kind == PredictionFormat::Kind::logit ? logits : std::span<const float>(scores))
              table.number(value);
          }};
}

std::string MulticlassTask::charts(const ScoredRows& set) const {
  return element("div", confusion_card(set) + class_table(set), "pair");
}

double MulticlassTask::loss_of_row(const ScoredRows& set, size_t row) const {
  const std::span<const float> logits = set.logits(row);
  const double normaliser = log_sum_exp(logits);
  double sum = 0;
  for (size_t output = 0; output < logits.size(); ++output)
    sum += set.target(row, output) * (normaliser - logits[output]);
  return sum;
}

RowComparison MulticlassTask::compare(const ScoredRows& set, size_t row) const {
  std::vector<float> scores(width());
  write_scores(set.logits(row), scores);
  return compare_classes(set, row, set.target(row, set.true_class(row)), scores[set.predicted_class(row)]);
}

std::vector<std::string> MulticlassTask::metric_names(const Targets& /*targets*/) const {
  std::vector<std::string> names = {"accuracy", "auc", "average_precision", "mcc", "loss"};
  if (width() == 2) names.emplace_back("f1");
  names.insert(names.end(), {"f1_macro", "f1_micro", "qwk"});
  return names;
}

std::shared_ptr<const Task> multiclass_task(const LabelScheme& labels) {
  return std::make_shared<MulticlassTask>(labels);
}

}  // namespace tightfit
