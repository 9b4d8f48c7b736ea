// Looks through the steps of a run before it starts.
#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "data/tokens/dataset.h"
#include "plan/recipe.h"
#include "train/job/fold_schedule.h"
#include "train/settings/settings.h"
#include "train/tables/training_data.h"

namespace tightfit {

int64_t tokens_in(const Dataset& data, std::span<const uint32_t> rows);

// Gives `visit` the sequences' lengths in each of the fold's steps, and returns how many steps it visited. It stops
// early if there are so many that the start of the run would be delayed.
int64_t survey_steps(const TrainingData& data, FoldSchedule& fold,
                     const std::function<void(std::span<const int32_t>)>& visit);

// Returns what the steps of every fold, and prediction, will ask of a Learner.
Workload workload_of(const StepSettings& steps, const TrainingData& data);

}  // namespace tightfit
