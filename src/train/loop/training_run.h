#pragma once

#include "learner/compute.h"
#include "train/resume/run_start.h"
#include "train/timing/time_limit.h"

namespace tightfit {

// One fine-tuning job, from its checked input to the files in --out.
struct TrainingRun {
  const TrainingJob& job;
  const Compute& compute;
  Json::Object recorded_options;  // for `config.json`
  RunStart& start;
  TimeLimit& time_limit;
  Observer& observer;
  RunReporter& reporter;
};

TrainResult carry_out(const TrainingRun& run);

}  // namespace tightfit
