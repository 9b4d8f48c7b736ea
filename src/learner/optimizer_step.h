// Takes one optimizer step at a time, with loss scaling under f16.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "learner/batch_runner.h"
#include "learner/learner_options.h"

namespace tightfit {

// What a OptimizerStep carries from step to step.
struct StepCounters {
  double loss_scale = 1;
  int64_t steps_at_this_scale = 0;
  int64_t skipped_steps = 0;  // which Adam's bias correction does not count
};

// Takes optimizer steps, and reads each one's result only after the next has been given to the devices.
//
// Under f16 the loss is scaled, to keep small gradients from vanishing. A step whose gradients then overflow changes
// nothing, and is taken again at half the scale, so no row is skipped and the result does not depend on the scale.
class OptimizerStep {
 public:
  OptimizerStep(BatchRunner& batches, Backend& backend, EmbeddingTable& words, const LearnerOptions& options);

  // At most one earlier step may be unfinished.
  void start(const Step& step);
  // Waits for the oldest unfinished step.
  StepResult finish();
  bool idle() const { return !running_ && !finished_; }
  // While idle.
  StepCounters& memory() { return memory_; }

 private:
  Key key_of(const Step& step) const { return derive(dropout_key_, static_cast<uint64_t>(step.number)); }
  double rate_of(const Step& step, size_t line) const;
  void accumulate(const Step& step);
  void update(const Step& step);
  void discard_gradients();
  StepResult read_result() const;
  bool overflowed(const StepResult& result) const;
  StepResult complete(StepResult result);

  BatchRunner* batches_;
  EmbeddingTable* words_;
  OptimizerOptions optimizer_;
  double layer_decay_;
  std::optional<double> head_rate_;
  std::vector<AdamWRates> rates_;  // the lines of their port
  Key dropout_key_;
  bool scales_loss_;
  StepCounters memory_;

  std::optional<Step> running_;
  std::optional<StepResult> finished_;
  // The scales of the gradients being added up, and of the running step.
  double accumulated_scale_ = 1;
  double running_scale_ = 1;
  // The running step's results, swapped out of their ports.
  std::unique_ptr<Buffer> loss_;
  std::unique_ptr<Buffer> squared_norm_;
};

}  // namespace tightfit
