#pragma once

#include "data/step_order.h"
#include "optim/rate_schedule.h"
#include "train/compute.h"
#include "train/learner_options.h"
#include "train/model_folder.h"
#include "train/training_data.h"

namespace tightfit {

// What a run is to do: its input, read and checked, and every default filled in. It needs no weights.
struct TrainingJob {
  // Reports the header's lines on the data and the steps.
  TrainingJob(const TrainOptions& given, const Compute& compute, Observer& observer);

  ModelFolder model;
  Path tokenizer_folder;
  TrainOptions options;
  TrainingData data;
  StepOrder order;
  RateSchedule schedule;
  LearnerOptions learner;
};

}  // namespace tightfit
