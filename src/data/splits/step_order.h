// Chooses the rows of each optimizer step, from the seed and the step's number alone.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/random.h"

namespace tightfit {

// An epoch takes every row once, and its last step may be short.
class StepOrder {
 public:
  // Without a seed, the rows keep their order.
  StepOrder(std::vector<uint32_t> rows, int64_t batch_size, std::optional<uint64_t> seed);

  int64_t steps_per_epoch() const { return (std::ssize(rows_) + batch_size_ - 1) / batch_size_; }
  // `step` counts from 0. The result is valid until the next call.
  std::span<const uint32_t> rows_of(int64_t step);

 private:
  std::vector<uint32_t> rows_;
  int64_t batch_size_;
  std::optional<uint64_t> seed_;
  int64_t epoch_ = -1;
  std::vector<uint32_t> epoch_rows_;
};

}  // namespace tightfit
