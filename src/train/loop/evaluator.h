// Predicts rows with the model that is being trained.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "tasks/task.h"
#include "train/timing/time_limit.h"

namespace tightfit {

class Evaluator {
 public:
  // It tells `time_limit` how fast predicting is.
  Evaluator(Learner& learner, const Task& task, TimeLimit& time_limit, Observer& observer)
      : learner_(learner), task_(task), time_limit_(time_limit), observer_(observer) {}

  // `activity` is the word on the progress line.
  Outputs predict(const Dataset& data, std::span<const uint32_t> rows, std::string_view activity) const;

 private:
  Learner& learner_;
  const Task& task_;
  TimeLimit& time_limit_;
  Observer& observer_;
};

}  // namespace tightfit
