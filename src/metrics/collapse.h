// Tells whether a model gives the same prediction for every row.
#pragma once

#include <cstdint>
#include <span>

#include "data/labels/targets.h"
#include "metrics/scored_rows.h"
#include "metrics/scores.h"

namespace tightfit {

// Whether these rows' labels vary enough that constant predictions would show a collapse.
bool labels_differ(const Targets& targets, std::span<const uint32_t> rows);
// Whether every output is nearly constant, compared with the spread of its labels.
bool has_collapsed(const ScoredRows& set, OutputActivation activation);

}  // namespace tightfit
