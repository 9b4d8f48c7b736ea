// Computes one example's loss on the host: that of its labels, mixed with that of any teacher's logits.
#pragma once

#include <span>
#include <vector>

#include "data/tokens/example.h"
#include "graph/loss_values.h"

namespace tightfit {

// The teacher's part is Hinton's: the KL divergence between the two models' probabilities at the temperature, times
// its square. In a regression, the teacher's value is simply a second label.
class ExampleLoss {
 public:
  ExampleLoss(LossKind kind, double temperature) : kind_(kind), temperature_(temperature) {}

  // Returns the loss times `factor` and the example's weight, and writes its gradient by the logits to `slopes`. A
  // choice that the row lacks counts for nothing.
  double of(const Example& row, std::span<const float> logits, double factor, std::span<float> slopes);

 private:
  LossKind kind_;
  double temperature_;
  std::vector<float> scratch_;
};

}  // namespace tightfit
