#pragma once

#include <span>

#include "data/labels/categories.h"
#include "data/tokens/dataset.h"
#include "tightfit/results.h"

namespace tightfit {

// Begins the names of the metrics that are on the training scale of --label-transform.
inline constexpr std::string_view kTransformed = "transformed_";

// The metrics of a whole set, summed in double. `logits` holds the outputs of each of `rows` in turn.
// Missing labels are left out, and every row has the same weight.
Metrics compute_metrics(const Targets& targets, std::span<const uint32_t> rows, std::span<const float> logits);
// The same for each category, where `categories` is of all the rows of `targets`.
MetricsByValue compute_metrics_by(const Targets& targets, const Categories& categories, std::span<const uint32_t> rows,
                                  std::span<const float> logits);
// The same for each value of the column `by`. Empty if the table lacks it.
MetricsByValue compute_metrics_by(const Dataset& data, std::string_view by, std::span<const uint32_t> rows,
                                  std::span<const float> logits);
// The same for each target that has labels in these rows. Empty unless the task is a regression on several.
MetricsByValue compute_metrics_by_target(const Targets& targets, std::span<const uint32_t> rows,
                                         std::span<const float> logits);
// MSE, R2, Pearson and Spearman: on the training scale if there is a transform, and then in the labels' own unit.
std::vector<std::string> main_regression_metrics(LabelTransform transform);

// --metric, or the task's own if it is empty. Refuses one that the task does not have.
std::string resolve_metric(const std::string& name, const Targets& targets);
bool higher_is_better(std::string_view metric);

}  // namespace tightfit
