// Fits a linear model of a table's n-grams, whose score shows what fine-tuning has gained.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "data/tokens/dataset.h"
#include "data/tokens/example.h"
#include "graph/ops/loss.h"
#include "tasks/step_source.h"
#include "tightfit/tightfit.h"
#include "train/baseline/ngram_features.h"

namespace tightfit {

struct BaselineJob {
  const Dataset& train;
  std::span<const uint32_t> rows;
  StepSource& steps;             // gives those rows the targets and weights that the model had
  std::span<const float> prior;  // is added to every row's logits
  LossKind loss;
  int64_t vocabulary_size;
  uint64_t seed;
  double model_flops;  // what training the model took; the baseline's sample is cut to a few percent of that
};

// It is fitted by stochastic gradient descent, whose steps grow from pass to pass. Stopping early is its only
// regulariser, and a fifth of its sample shows when.
class LinearBaseline {
 public:
  explicit LinearBaseline(const BaselineJob& job);
  // Returns the most memory that it holds for any rows of this table.
  static size_t bytes(const Dataset& train, int64_t longest_row);

  // The logits are on the scale of the steps' targets.
  void predict(std::span<const int32_t> ids, std::span<float> logits);

 private:
  void write_logits(std::span<const Feature> features, std::span<float> logits) const;
  // Leaves the row's gradient in `gradient_`. No target's weight counts for more than `most_weight`.
  double loss_of(const Example& row, std::span<const Feature> features, double most_weight);
  void take_pass(std::span<uint32_t> rows, int pass);
  int passes_that_generalise(std::span<uint32_t> sample);
  const Example& example(const uint32_t& row) { return job_.steps.examples({&row, 1}, 0).front(); }

  BaselineJob job_;
  std::span<const float> prior_;
  NgramFeatures features_;
  std::vector<float> weights_;  // one for each bucket and output
  double mean_row_weight_ = 0;
  std::vector<float> logits_, targets_, target_weights_, gradient_;
};

}  // namespace tightfit
