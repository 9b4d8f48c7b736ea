// Takes one optimizer step at a time, with loss scaling under f16.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "learner/batch_runner.h"
#include "learner/learner_options.h"

namespace tightfit {

// An OptimizerStep carries these from step to step.
struct StepCounters {
  double loss_scale = 1;
  int64_t steps_at_this_scale = 0;
  int64_t skipped_steps = 0;  // which Adam's bias correction does not count
};

// It reads each step's result only after the next step has been given to the devices.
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
  // Call this only while `idle()`.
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
  double lora_b_ratio_;
  std::optional<double> head_rate_;
  std::vector<AdamWRates> rates_;  // one for each matrix row of `Port::rates`
  Key dropout_key_;
  bool scales_loss_;
  StepCounters memory_;

  std::optional<Step> running_;
  std::optional<StepResult> finished_;
  // These are the loss scales of the gradients being added up, and of the running step.
  double accumulated_scale_ = 1;
  double running_scale_ = 1;
  // These are the losses of the same two steps, if the host has computed them.
  std::optional<double> accumulated_loss_;
  std::optional<double> running_loss_;
  // These hold the running step's results, swapped out of their ports.
  std::unique_ptr<Buffer> loss_;
  std::unique_ptr<Buffer> squared_norm_;
};

}  // namespace tightfit
