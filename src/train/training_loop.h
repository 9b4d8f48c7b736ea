#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "data/step_order.h"
#include "optim/rate_schedule.h"
#include "train/learner.h"
#include "train/observer.h"
#include "train/run_log.h"
#include "train/training_data.h"

namespace tightfit {

struct LoopResult {
  TrainResult totals;
  std::vector<float> valid_logits;  // after the last step
};

// Takes the schedule's steps, and evaluates at each epoch's end and after the last.
LoopResult run_training_loop(Learner& learner, const TrainingData& data, StepOrder& order, const RateSchedule& schedule,
                             RunLog& log, Observer& observer);

// The logits of `rows`, computed a bounded number of tokens at a time.
std::vector<float> predict_rows(Learner& learner, const Dataset& data, std::span<const uint32_t> rows,
                                std::string_view activity, Observer& observer);

// The most that the first `steps` steps of `order`, and prediction, will ask of a Learner.
Workload workload_of(const TrainingData& data, StepOrder& order, int64_t steps);

}  // namespace tightfit
