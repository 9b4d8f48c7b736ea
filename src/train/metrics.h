#pragma once

#include <span>

#include "data/dataset.h"
#include "tightfit/results.h"

namespace tightfit {

// The metrics of a whole set, summed in double. `logits` holds the outputs of each of `rows` in turn.
Metrics compute_metrics(const Targets& targets, std::span<const uint32_t> rows, std::span<const float> logits);
// The same for each value of the column `by`. Empty if the table lacks it.
MetricsByValue compute_metrics_by(const Dataset& data, std::string_view by, std::span<const uint32_t> rows,
                                  std::span<const float> logits);

// --metric, or the task's own if it is empty. Refuses one that the task does not have.
std::string resolve_metric(const std::string& name, const LabelScheme& labels);
bool higher_is_better(std::string_view metric);

}  // namespace tightfit
