#pragma once

#include <cstdint>

#include "learner/compute.h"
#include "model_files/model_folder.h"
#include "optim/rate_schedule.h"
#include "tightfit/options.h"

namespace tightfit {

// Fills in what the user left to the model and the machine, and refuses options that contradict each other.
TrainOptions with_defaults(TrainOptions options, const ModelFolder& folder, const Compute& compute);

bool cross_validates(const TrainOptions& options);
// Whether --export names this part.
bool exports(const TrainOptions& options, std::string_view part);

// `options` has its defaults filled in.
RateSchedule schedule_of(const Optimisation& options, int64_t steps_per_epoch);

}  // namespace tightfit
