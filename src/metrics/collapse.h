#pragma once

#include <cstdint>
#include <span>

#include "data/labels/targets.h"

namespace tightfit {

// Fewer rows than this may be alike by chance.
inline constexpr size_t kLeastRowsToJudge = 8;

// Whether these rows' labels differ enough for their predictions to tell.
bool can_show_collapse(const Targets& targets, std::span<const uint32_t> rows);
// Whether every output is all but constant, beside the spread of its labels.
bool has_collapsed(const Targets& targets, std::span<const uint32_t> rows, std::span<const float> logits);

}  // namespace tightfit
