// Averages the predictions of several folds or models.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "metrics/outputs.h"
#include "metrics/scores.h"

namespace tightfit {

// The mean of several models' probabilities, or of a regression's values on its training scale, for the same rows.
class Blend {
 public:
  // The most that is held for so many logits, with those being added.
  static size_t bytes(size_t logits) { return logits * (2 * sizeof(double) + sizeof(float)); }

  // A softmax is over each `outputs` logits.
  Blend(OutputActivation activation, size_t outputs) : activation_(activation), outputs_(outputs) {}

  void add(Outputs logits);
  // The logits that give that mean. One model's come back as they are.
  Outputs take();

 private:
  void accumulate(std::span<const float> logits);

  OutputActivation activation_;
  size_t outputs_;
  size_t models_ = 0;
  Outputs first_;  // its values are released when a second model comes
  std::vector<double> sums_;
  std::vector<double> complements_;  // of yes-or-no probabilities, which near 1 would round to nothing
};

// How a model's training ended.
struct FoldStatus {
  bool finished = true;
  bool collapsed = false;
};

// Which of a run's folds make its mean: the finished ones that have not collapsed, or else the nearest to that.
std::vector<bool> worth_blending(std::span<const FoldStatus> folds);

}  // namespace tightfit
