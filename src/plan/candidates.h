// The recipes that are worth trying for a job, fastest first. The last is the smallest.
#pragma once

#include <functional>

#include "plan/plan.h"

namespace tightfit {

// Whether a recipe fits, as far as can be told without compiling.
using SeemsToFit = std::function<bool(const Recipe&)>;

// For a back end that compiles: few, and far apart, since each one that is tried takes minutes.
std::vector<Recipe> coarse_candidates(const Job& job, const Traits& traits);
// For one that does not: at each size of micro-batch, the least recomputing or streaming that fits.
std::vector<Recipe> fine_candidates(const Job& job, const Backend& backend, const SeemsToFit& fits);

// The least number from 0 to `most` for which `holds`, which then holds for all above it; `most` if none does.
size_t least_for_which(size_t most, const std::function<bool(size_t)>& holds);

}  // namespace tightfit
