#pragma once

#include <cstdint>

#include "models/architecture.h"
#include "optim/rate_schedule.h"
#include "tightfit/options.h"
#include "train/compute.h"

namespace tightfit {

// Fills in what the user left to the model and the machine, and refuses options that contradict each other.
TrainOptions with_defaults(TrainOptions options, const Architecture& model, const Compute& compute);

// `options` has its defaults filled in.
RateSchedule schedule_of(const Optimisation& options, int64_t steps_per_epoch);

}  // namespace tightfit
