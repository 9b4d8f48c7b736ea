#pragma once

#include "learner/learner.h"
#include "train/job/disk_needs.h"
#include "train/loop/time_forecast.h"
#include "train/resume/run_start.h"
#include "train/timing/time_limit.h"

namespace tightfit {

// Of a fold with so many held-out tokens.
ClosingWork closing_work(const TrainingJob& job, const FileSizes& sizes, int64_t held_out_tokens);

// What a run's folds share.
struct RunParts {
  const TrainingJob& job;
  const RunStart& start;
  FileSizes sizes;
  Learner& learner;
  TimeLimit& time_limit;
  TimeForecast& forecast;
  Observer& observer;
  RunReporter& reporter;

  // The logits of `rows`, computed a bounded number of tokens at a time.
  std::vector<float> predict(const Dataset& data, std::span<const uint32_t> rows, std::string_view activity) const;
  // Whether --max-time is near, in a fold with so many held-out tokens.
  bool is_out_of_time(int64_t held_out_tokens) const;
};

}  // namespace tightfit
