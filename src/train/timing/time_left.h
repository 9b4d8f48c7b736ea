// Estimates how long a run will still take. It reads no clock.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "train/timing/speeds.h"

namespace tightfit {

struct FoldWork {
  int32_t number = 0;
  int64_t steps = 0;
  int64_t steps_done = 0;
  double step_tokens = 0;  // their mean
  int64_t steps_between_evaluations = 1;
  int64_t held_out_tokens = 0;
};

// Lists all that a command has to do, from its first step on.
struct RunWork {
  std::vector<FoldWork> folds;  // in the order of their training
  // The other fields apply to each fold.
  int64_t predicted_tokens = 0;  // after its training
  double prediction_share = 1;   // see `ClosingWork::prediction_share`
  uint64_t export_bytes = 0;
  uint64_t checkpoint_bytes = 0;
  uint64_t best_weights_bytes = 0;
  std::optional<int64_t> save_every;
};

class TimeLeft {
 public:
  explicit TimeLeft(RunWork work) : work_(std::move(work)) {}

  // `step` counts from 1 in its fold. Whatever follows that step is still to do.
  void saw_step(int32_t fold, int64_t step, int64_t tokens, double seconds);
  // Notes that the current fold takes no more steps, and has been evaluated.
  void saw_training_end();

  // The rest need a step to have been seen.

  // Whether the steps' speed is known well enough, or cannot be waited for any longer. `seconds_training` have passed
  // since the first step began.
  bool is_known(double seconds_training, const Speeds& speeds) const;
  double seconds(const Speeds& speeds) const;
  // Returns how many tokens to predict just to time them: none, unless a wrong guess at their speed would matter.
  int64_t tokens_to_time(const Speeds& speeds) const;

 private:
  struct Pauses {
    double predicted_tokens = 0;
    double saved_bytes = 0;
    double exported_bytes = 0;
  };

  double seconds_per_token() const { return steady_.seconds_each(warm_up_.seconds_each(0)); }
  double seconds_per_predicted_token(const Speeds& speeds) const;
  double seconds_in_steps() const;
  double seconds_to_watch() const;
  void add_pauses(const FoldWork& fold, int64_t last_step, Pauses& pauses) const;
  Pauses all_pauses() const;
  double seconds_in(const Pauses& pauses, const Speeds& speeds) const;

  RunWork work_;  // the first of its folds is that of the latest step
  Speed warm_up_;
  Speed steady_;
};

}  // namespace tightfit
