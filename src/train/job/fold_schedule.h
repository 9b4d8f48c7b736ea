// Works out the rows and steps of one fold. They depend on no other fold.
#pragma once

#include <cstdint>

#include "data/splits/split.h"
#include "data/splits/step_order.h"
#include "optim/rate_schedule.h"
#include "train/settings/settings.h"
#include "train/tables/training_data.h"

namespace tightfit {

struct FoldSchedule {
  FoldSchedule(const StepSettings& steps, const TrainingData& data, int32_t fold);

  // Steps count from 1 here.
  bool evaluates_after(int64_t step) const {
    return !split.valid.empty() && step > 0 && (step % steps_between_evaluations == 0 || step == schedule.total_steps);
  }

  int32_t number;
  RowSplit split;
  StepOrder order;
  RateSchedule schedule;
  int64_t steps_between_evaluations;
};

}  // namespace tightfit
