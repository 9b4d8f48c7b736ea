// Holds the training loop's state for one fold. Together with the Learner's state, it makes a checkpoint.
#pragma once

#include <cstdint>
#include <string>

#include "base/json.h"
#include "optim/rate_schedule.h"
#include "tightfit/results.h"
#include "train/advice/curves.h"

namespace tightfit {

// Tracks the best evaluation so far.
struct BestSoFar {
  int64_t step = 0;  // 0 while no evaluation has had the metric
  double score = 0;
  double loss = 0;
  int64_t evaluations_since_gain = 0;

  // Returns whether this evaluation is the new best. Among equal scores, as with a perfect AUC, the lower loss wins.
  bool consider(int64_t after_step, const Metrics& metrics, const std::string& metric);
};

// Compares the training loss with that of the best prediction that ignores the text, on the same rows.
struct PriorWatch {
  double loss = 0;  // a mean over recent steps, as is the next
  double prior_loss = 0;
  double gain_variance = 0;    // of their difference in one step
  double full_rate_steps = 0;  // the steps so far, each weighted by its share of the peak learning rate
  bool has_warned = false;

  // Returns true once, when the model has had time to learn and is still no better than the prior.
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
  Curves curves;
};

Json progress_json(const FoldProgress& progress);
FoldProgress read_progress(const JsonFields& fields);

}  // namespace tightfit
