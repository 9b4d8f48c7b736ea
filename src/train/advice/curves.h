// Follows a fold's learning curves, and keeps the few numbers that the advice needs.
#pragma once

#include <cstdint>

#include "base/json.h"

namespace tightfit {

struct Curves {
  // One evaluation on the held-out rows. The score is that of --metric, or 0 if the rows leave it undefined.
  struct Point {
    int64_t step = 0;
    double loss = 0;
    double score = 0;
  };

  // `prior_loss` is that of the best prediction that ignores the text, on the same rows.
  void add_step(double step_loss, double step_prior_loss, int64_t total_steps);
  void add_evaluation(const Point& point);
  // Returns the recent training loss as a share of the prior's.
  double share() const { return prior_loss > 0 ? loss / prior_loss : 1; }

  int64_t steps = 0;
  double loss = 0;  // a mean over about the last eighth of the steps, as is the next
  double prior_loss = 0;
  double least_share = 1;
  bool has_stalled = false;  // at some time, the loss was clearly no better than the prior's
  Point least;               // the evaluation with the least loss
  Point last;
};

Json curves_json(const Curves& curves);
Curves read_curves(const JsonFields& fields);

}  // namespace tightfit
