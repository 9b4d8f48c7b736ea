// Tells whether a model's predictions say anything about the rows.
#pragma once

#include <cstdint>
#include <span>

#include "data/labels/targets.h"
#include "metrics/outputs.h"
#include "metrics/scored_rows.h"
#include "metrics/scores.h"

namespace tightfit {

// Whether these rows' labels vary enough that constant predictions would show a collapse.
bool labels_differ(const Targets& targets, std::span<const uint32_t> rows);
// Whether every output is nearly constant, compared with the spread of its labels.
bool has_collapsed(const ScoredRows& set, OutputActivation activation);

// Whether all rows have the same logits, up to rounding.
bool are_all_alike(const Outputs& logits);

// Whether the order of the predictions follows the labels more closely than chance would, over all the outputs.
bool follows_labels(const ScoredRows& set, OutputActivation activation);

}  // namespace tightfit
