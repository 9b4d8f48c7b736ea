// Implements binary classification, in which one logit says whether a row is of the positive class.
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "charts/target_charts.h"
#include "outputs/table_writer.h"
#include "tasks/labelled_task.h"
#include "tasks/registry.h"

namespace tightfit {
namespace {

class BinaryTask final : public LabelledTask {
 public:
  using LabelledTask::LabelledTask;

  TaskHead head() const override { return {.outputs = 1, .exports_two_logits = true}; }

  PredictionColumns columns(const PredictionFormat& format) const override {
    // If nothing says which class is the positive one, each gets a column too.
    const bool writes_both =
        labels().positive_is_open && !format.positive && format.kind == PredictionFormat::Kind::probability;
    std::vector<std::string> names = labels().columns;
    if (writes_both) names.insert(names.end(), {"p_" + labels().classes[0], "p_" + labels().classes[1]});
    return {std::move(names), [this, format, writes_both](std::span<const float> logits, TableWriter& table) {
              const size_t positive = format.positive.value_or(1);
              const float logit = positive == 1 ? logits[0] : -logits[0];
              const auto probability = static_cast<float>(sigmoid(logit));
              if (format.kind == PredictionFormat::Kind::predicted_class && format.decisions)
                return table.cell(labels().classes[format.decisions->predicted_class(logits)]);
              if (format.kind == PredictionFormat::Kind::predicted_class)
                return table.cell(labels().classes[probability >= format.threshold ? positive : 1 - positive]);
              table.number(format.kind == PredictionFormat::Kind::logit ? logit : probability);
              if (!writes_both) return;
              table.number(static_cast<float>(sigmoid(-logit)));
              table.number(probability);
            }};
  }

  std::string charts(const ScoredRows& set) const override { return two_class_charts(set); }

  RowComparison compare(const ScoredRows& set, size_t row) const override {
    const auto share_of = [](size_t number, double positive) { return number == 1 ? positive : 1 - positive; };
    return compare_classes(set, row, share_of(set.true_class(row), set.target(row, 0)),
                           share_of(set.predicted_class(row), static_cast<float>(sigmoid(set.logit(row, 0)))));
  }

 private:
  std::string_view python_scores() const override { return "{}.softmax(-1)[:, 1]"; }
};

}  // namespace

std::shared_ptr<const Task> binary_task(const LabelScheme& labels) { return std::make_shared<BinaryTask>(labels); }

}  // namespace tightfit
