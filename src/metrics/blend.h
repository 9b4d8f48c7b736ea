#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "data/labels/task.h"

namespace tightfit {

// The mean of several models' probabilities, or of a regression's values on its training scale, for the same rows.
class Blend {
 public:
  // The most that is held for so many logits, with those being added.
  static size_t bytes(size_t logits) { return logits * (2 * sizeof(double) + sizeof(float)); }

  Blend(Task task, size_t outputs) : task_(task), outputs_(outputs) {}

  void add(std::vector<float> logits);
  // The logits that give that mean. One model's come back as they are.
  std::vector<float> take();

 private:
  void accumulate(std::span<const float> logits);

  Task task_;
  size_t outputs_;
  size_t models_ = 0;
  std::vector<float> first_;
  std::vector<double> sums_;
  std::vector<double> complements_;  // of yes-or-no probabilities, which near 1 would round to nothing
};

// How a model's training ended.
struct Standing {
  bool finished = true;
  bool collapsed = false;
};

// Which of a run's folds make its mean: the finished ones that have not collapsed, or else the nearest to that.
std::vector<bool> worth_blending(std::span<const Standing> folds);

}  // namespace tightfit
