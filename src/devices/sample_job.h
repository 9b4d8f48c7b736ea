// Makes a RoBERTa with random weights and dropout, and seeded rows to train it on, for checking a device.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "learner/learner.h"

namespace tightfit {

// It needs no files of the user's.
class SampleJob {
 public:
  struct Size {
    int64_t hidden;
    int64_t heads;
    int64_t layers;
  };

  SampleJob(const Size& size, std::span<const int32_t> row_lengths);
  SampleJob(const SampleJob&) = delete;
  SampleJob& operator=(const SampleJob&) = delete;

  const ModelFolder& model() const { return model_; }
  std::span<const Example> rows() const { return rows_; }
  // Returns the options for steps that each take all the rows.
  LearnerOptions learner_options(DType precision, const MemoryBudget& budget) const;

 private:
  ModelFolder model_;
  std::vector<std::vector<int32_t>> ids_;
  std::vector<Example> rows_;
};

}  // namespace tightfit
