// What the training loop knows of a fold beside the Learner's state. The two together make a checkpoint.
#pragma once

#include <cstdint>
#include <string>

#include "base/json.h"
#include "optim/rate_schedule.h"
#include "tightfit/results.h"

namespace tightfit {

// The best evaluation so far.
struct BestSoFar {
  int64_t step = 0;  // 0 while no evaluation has had the metric
  double score = 0;
  double loss = 0;
  int64_t evaluations_since_gain = 0;

  // Whether this one takes its place. Among equal scores, as where a ranking is perfect, the lower loss does.
  bool consider(int64_t after_step, const Metrics& metrics, const std::string& metric);
};

// Compares the training loss with that of ignoring the text, on the same rows.
struct PriorWatch {
  double loss = 0;  // a mean over recent steps, as is the next
  double prior_loss = 0;
  double gain_variance = 0;    // of their difference in one step
  double full_rate_steps = 0;  // the steps so far, each counted by its share of the peak rate
  bool has_warned = false;

  // True once: when the model has had time to learn, and is no better.
  bool add(int64_t step, double step_loss, double step_prior_loss, const RateSchedule& schedule);
};

struct FoldProgress {
  FoldResult totals;
  int64_t evaluated_step = 0;
  int64_t skipped_in_a_row = 0;
  int64_t log_lines = 0;
  double recent_loss = 0;
  BestSoFar best;
  PriorWatch prior;
};

Json progress_json(const FoldProgress& progress);
FoldProgress read_progress(const JsonFields& fields);

}  // namespace tightfit
