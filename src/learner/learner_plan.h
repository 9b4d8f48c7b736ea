// What a Learner will be and need. None of this reads a weight.
#pragma once

#include <string>

#include "learner/learner_options.h"

namespace tightfit {

// With the words that the table in memory will hold.
LearnerOptions with_vocabulary(LearnerOptions options, const Architecture& architecture, const Traits& traits);
Model model_of(const Architecture& architecture, const LearnerOptions& options, bool for_training);

// The same on all the back end's ranks. Refuses a spill folder that would not do.
Plan plan_learner(Backend& backend, const Architecture& architecture, LearnerOptions options);
// The least host memory in which some plan fits.
size_t minimum_host_bytes(Backend& backend, const Architecture& architecture, LearnerOptions options);
// For a plan that does not fit: why, and the options with which one would.
std::string refusal_of(const Plan& plan, Backend& backend, const Architecture& architecture,
                       const LearnerOptions& options);

}  // namespace tightfit
