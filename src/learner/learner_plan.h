// Builds a Learner's model and plans its memory, without reading any weight.
#pragma once

#include <string>

#include "learner/learner_options.h"

namespace tightfit {

// Fills in the token ids that the embedding table in memory will hold.
LearnerOptions with_vocabulary(LearnerOptions options, const Architecture& architecture, const Traits& traits);
Model model_of(const Architecture& architecture, const LearnerOptions& options, bool for_training);

// Every rank gets the same plan. Refuses a spill folder that cannot be used.
Plan plan_learner(Backend& backend, const Architecture& architecture, LearnerOptions options);
// Returns the least host memory in which some plan fits.
size_t minimum_host_bytes(Backend& backend, const Architecture& architecture, LearnerOptions options);
// Explains why a plan does not fit, and with which options one would.
std::string refusal_of(const Plan& plan, Backend& backend, const Architecture& architecture,
                       const LearnerOptions& options);

}  // namespace tightfit
