// Looks through the steps of a run before it starts.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "data/step_order.h"
#include "plan/recipe.h"
#include "train/training_data.h"

namespace tightfit {

int64_t tokens_in(const Dataset& data, std::span<const uint32_t> rows);

// Gives `visit` the rows' lengths in each of the first `steps` steps, and returns how many it visited: fewer, if they
// are so many that the start would be delayed.
int64_t survey_steps(const Dataset& data, StepOrder& order, int64_t steps,
                     const std::function<void(std::span<const int32_t>)>& visit);

// What the first `steps` steps of `order`, and prediction, will ask of a Learner.
Workload workload_of(const TrainingData& data, StepOrder& order, int64_t steps);

}  // namespace tightfit
