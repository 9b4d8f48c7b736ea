// Chooses the few shapes of micro-batch that training is compiled for.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/type.h"
#include "plan/recipe.h"

namespace tightfit {

// Half a TPU's tile, and a whole number of a GPU's.
inline constexpr int64_t kLineUnit = 64;
inline constexpr int64_t kRowUnit = 8;
inline constexpr size_t kMostTrainingShapes = 4;

// The shapes that pack these steps at the least cost, in the order of `comes_before`. A token's attention costs as much
// as its line is long, so a few long rows get a shape of their own. No shape has more than `most_tokens`, unless the
// longest row does.
std::vector<Extents> cheapest_shapes(std::span<const std::vector<int32_t>> steps, const Workload& workload,
                                     int64_t most_tokens, int64_t devices);

}  // namespace tightfit
