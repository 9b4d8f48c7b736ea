// Tells whether a model gives the same prediction for every row.
#pragma once

#include <cstdint>
#include <span>

#include "data/labels/targets.h"
#include "metrics/scored_rows.h"
#include "metrics/scores.h"

namespace tightfit {

// Fewer rows than this may be alike by chance.
inline constexpr size_t kLeastRowsToJudge = 8;

// Whether these rows' labels differ enough for their predictions to tell.
bool labels_differ(const Targets& targets, std::span<const uint32_t> rows);
// Whether every output is all but constant, beside the spread of its labels.
bool has_collapsed(const ScoredRows& set, OutputActivation activation);

}  // namespace tightfit
