// The losses of `op::Loss` on the host, in double precision.
#pragma once

#include <span>

#include "graph/ops/loss.h"

namespace tightfit {

struct LossTerm {
  double loss;
  double slope;  // by the logit
};

// One logit's term, for a kind that is not a softmax.
LossTerm loss_term(LossKind kind, double logit, double target);

struct LossRow {
  std::span<const float> logits;
  std::span<const float> targets;
  std::span<const float> weights;
};

// Also writes the loss's gradient by the logits.
double row_loss(LossKind kind, const LossRow& row, std::span<float> gradient);

}  // namespace tightfit
