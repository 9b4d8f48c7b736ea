// Averages the predictions of several folds or models.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "metrics/outputs.h"
#include "metrics/scores.h"

namespace tightfit {

// Averages several models' probabilities for the same rows, or a regression's values on its training scale.
class Blend {
 public:
  // Returns the peak memory for so many logits, counting the ones that are being added.
  static size_t bytes(size_t logits) { return logits * (2 * sizeof(double) + sizeof(float)); }

  // A softmax is taken over each group of `outputs` logits.
  Blend(OutputActivation activation, size_t outputs) : activation_(activation), outputs_(outputs) {}

  void add(Outputs logits, double weight = 1);
  // Returns the logits that give the mean. If only one model was added, its logits come back unchanged.
  Outputs take();

 private:
  void accumulate(std::span<const float> logits, double weight);
  Outputs mean_on_disk() const;

  OutputActivation activation_;
  size_t outputs_;
  std::vector<double> weights_;
  Outputs first_;                 // its values are released when a second model comes
  std::vector<Outputs> on_disk_;  // these are averaged a row at a time
  std::vector<double> sums_;
  std::vector<double> complements_;  // sums of 1 - p under a sigmoid, which would round to 0 for a p near 1
};

// How a model's training ended.
struct FoldStatus {
  bool finished = true;
  bool collapsed = false;
};

// Chooses the folds to average: those that finished and did not collapse, or else the nearest to that.
std::vector<bool> worth_blending(std::span<const FoldStatus> folds);

}  // namespace tightfit
