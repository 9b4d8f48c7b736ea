// Computes metrics from logits and labels, in double precision. Missing labels are left out, all rows weigh the same,
// and a metric that the rows leave undefined is NaN.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/cells/string_list.h"
#include "data/labels/label_transform.h"
#include "metrics/scored_rows.h"
#include "tightfit/results.h"

namespace tightfit {

// The names of the metrics that are on the training scale of --label-transform begin with this.
inline constexpr std::string_view kTransformed = "transformed_";
// The metrics of one target or one value of --by take this much memory: in the result, as JSON and as text.
inline constexpr size_t kBytesOfMetrics = 4096;

// Each output is a question of its own, as in a binary or a multilabel task.
Metrics yes_or_no_metrics(const ScoredRows& set);
Metrics multiclass_metrics(const ScoredRows& all);
Metrics regression_metrics(const ScoredRows& set);

// Names MSE, R2, Pearson and Spearman: first on the training scale if there is a transform, then in the labels' unit.
std::vector<std::string> main_regression_metrics(LabelTransform transform);
bool higher_is_better(std::string_view metric);

// Returns the memory needed to hold and score the logits of so many rows.
size_t scoring_bytes(size_t rows, size_t outputs);
// Returns the further memory needed to score them for each distinct value in `cells`.
size_t bytes_of_metrics_by(const StringList& cells);

}  // namespace tightfit
