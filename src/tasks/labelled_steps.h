// Turns a fold's labels into the targets and weights of the loss, with smoothing, class weights and standardising.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "data/tokens/label_scale.h"
#include "tasks/task.h"

namespace tightfit {

// Turns the classes' totals into weights under which those that occur have equal totals, and the same sum as before.
void balance(std::span<double> classes);

class LabelledSteps final : public StepSource {
 public:
  LabelledSteps(LossKind loss, const LossSettings& settings, const Dataset& data,
                std::span<const uint32_t> training_rows);

  std::span<const Example> examples(std::span<const uint32_t> rows, int64_t epoch) override;
  std::optional<double> prior_loss(std::span<const Example> step) const override;
  std::span<const float> prior_logits() const override { return prior_logits_; }
  void restore_scale(std::span<float> logits) const override;
  void standardize(std::span<float> logits) const override;

 private:
  // Holds one step's rows, and any targets and weights that differ from the data's.
  struct Buffer {
    ExampleBuffer given;
    std::vector<Example> examples;
    std::vector<float> targets;
    std::vector<float> target_weights;
  };

  Example shaped(Example row, std::span<float> targets, std::span<float> target_weights) const;

  const Dataset* data_;
  LossKind loss_;
  double smoothing_;
  // A softmax has one for each logit. Otherwise each logit has two, for no and for yes. It is empty if all are 1.
  std::vector<double> class_weights_;
  std::vector<LabelScale> scales_;  // of a regression that is standardised
  std::vector<float> prior_logits_;
  mutable std::vector<float> scratch_;  // so that a step allocates nothing
  std::array<Buffer, 2> buffers_;
  size_t calls_ = 0;
};

}  // namespace tightfit
