#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "data/tokens/dataset.h"
#include "data/tokens/label_scale.h"
#include "graph/ops/loss.h"
#include "tasks/step_source.h"
#include "tightfit/options.h"

namespace tightfit {

// The host's side of the loss, for one fold's training rows.
class Objective final : public StepSource {
 public:
  Objective(const TrainOptions& options, const Dataset& data, std::span<const uint32_t> training_rows);

  std::span<const Example> examples(std::span<const uint32_t> rows, int64_t epoch) override;
  std::optional<double> prior_loss(std::span<const Example> step) const override;

 private:
  // One step's rows, and the values that they point to where those are not the data's.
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
  std::vector<double>
      class_weights_;               // one for each logit of a softmax; otherwise two, of no and of yes; empty for ones
  std::vector<LabelScale> scales_;  // of a regression that is standardised
  std::vector<float> prior_logits_;
  mutable std::vector<float> scratch_;  // so that a step allocates nothing
  std::array<Buffer, 2> buffers_;
  size_t calls_ = 0;
};

}  // namespace tightfit
