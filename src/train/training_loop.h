#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "train/learner.h"
#include "train/observer.h"
#include "train/run_log.h"
#include "train/training_job.h"

namespace tightfit {

struct LoopResult {
  TrainResult totals;
  std::vector<float> valid_logits;  // after the last step
};

// Takes the schedule's steps, and evaluates at each epoch's end and after the last.
LoopResult run_training_loop(Learner& learner, TrainingJob& job, RunLog& log, Observer& observer);

// The logits of `rows`, computed a bounded number of tokens at a time.
std::vector<float> predict_rows(Learner& learner, const Dataset& data, std::span<const uint32_t> rows,
                                std::string_view activity, Observer& observer);

}  // namespace tightfit
