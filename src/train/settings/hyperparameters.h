// Holds the rule that chooses the hyperparameters of a run without --lr. `./run bench --defaults` is its evidence.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "models/architecture.h"
#include "tasks/task.h"
#include "tightfit/options.h"

namespace tightfit {

// The rule goes by these, and by the options that say what is trained and how many rows a step has.
struct JobShape {
  const Architecture& model;
  const Task& task;
  bool has_learnt_the_task = false;  // the model's own output layer suits the labels
  int64_t training_examples = 0;
  int64_t held_out_rows = 0;
};

// Each field is the flag of the same name, and its initial value is its default beside --lr.
struct Hyperparameters {
  double lr = 0;
  std::optional<double> head_lr;
  double epochs = 3;
  double warmup = 0.1;
  std::string head_start = "random";
  std::optional<double> dropout;
  std::string keep = "best";
};

// With fewer held-out rows than this, the differences between good models are within the noise of their scores.
inline constexpr int64_t kRowsToCompareModels = 200;

// It ignores the hyperparameters that the options have already, except for the length of the run.
Hyperparameters advised_hyperparameters(const TrainOptions& options, const JobShape& job);

// Rounds a value, so that it can be typed as a flag.
double to_two_digits(double value);

}  // namespace tightfit
