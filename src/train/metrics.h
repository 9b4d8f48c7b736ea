#pragma once

#include <span>

#include "data/categories.h"
#include "data/dataset.h"
#include "tightfit/results.h"

namespace tightfit {

// The metrics of a whole set, summed in double. `logits` holds the outputs of each of `rows` in turn.
// Missing labels are left out, and every row has the same weight.
Metrics compute_metrics(const Targets& targets, std::span<const uint32_t> rows, std::span<const float> logits);
// The same for each category, where `categories` is of all the rows of `targets`.
MetricsByValue compute_metrics_by(const Targets& targets, const Categories& categories, std::span<const uint32_t> rows,
                                  std::span<const float> logits);
// The same for each value of the column `by`. Empty if the table lacks it.
MetricsByValue compute_metrics_by(const Dataset& data, std::string_view by, std::span<const uint32_t> rows,
                                  std::span<const float> logits);

// --metric, or the task's own if it is empty. Refuses one that the task does not have.
std::string resolve_metric(const std::string& name, const Targets& targets);
bool higher_is_better(std::string_view metric);

}  // namespace tightfit
