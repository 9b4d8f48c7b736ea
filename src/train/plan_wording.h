// A plan, in the words that users read.
#pragma once

#include <string>

#include "plan/planner.h"

namespace tightfit {

std::string layout_in_words(const Plan& plan);
std::string micro_batch_in_words(const Plan& plan);
std::string recompute_in_words(const Plan& plan);
// Why a plan does not fit, item by item, and what to change.
std::string refusal_of(const Plan& plan, const Wishes& wishes);

}  // namespace tightfit
