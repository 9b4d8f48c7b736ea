// Declares how the training loop gets the examples of each step from a task.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "data/tokens/example.h"

namespace tightfit {

// Turns the numbers of a step's examples into what the loss takes.
class StepSource {
 public:
  virtual ~StepSource() = default;

  // Gives the rows with targets and weights. They last until the call after the next, since a step may be unfinished.
  virtual std::span<const Example> examples(std::span<const uint32_t> rows, int64_t epoch) = 0;
  // Returns the step's loss under the best prediction that ignores the text, if that is known.
  virtual std::optional<double> prior_loss(std::span<const Example> step) const = 0;
  // Returns that prediction, on the scale of the steps' targets, or no logits if it is not known.
  virtual std::span<const float> prior_logits() const { return {}; }
  // Turns one row's logits from that scale to the one on which they are scored.
  virtual void restore_scale(std::span<float> /*logits*/) const {}
};

}  // namespace tightfit
