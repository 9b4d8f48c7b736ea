#include "learner/joined_loss.h"

#include <algorithm>

#include "graph/loss_values.h"
#include "learner/target_weights.h"

namespace tightfit {

void JoinedLoss::start(std::span<const Example> rows) {
  rows_ = rows;
  const double weight = weight_of(rows);
  factor_ = weight > 0 ? 1 / weight : 0;
  loss_ = 0;
  first_sequences_.assign(1, 0);
  for (const Example& row : rows) first_sequences_.push_back(first_sequences_.back() + row.sequence_count());
  is_settled_.assign(rows.size(), false);
  logits_.assign(first_sequences_.back() * outputs_, 0);
  gradients_.assign(logits_.size(), 0);
}

void JoinedLoss::settle(size_t row) {
  const Example& example = rows_[row];
  const size_t count = example.sequence_count();
  const size_t width = joining_ == Joining::rivals ? count : outputs_;
  scratch_.assign(2 * width, 0);
  const std::span<float> joined = std::span(scratch_).first(width);
  const std::span<float> slopes = std::span(scratch_).last(width);

  // Each of the row's logits is the mean of one value or of several.
  const size_t first = first_sequences_[row] * outputs_;
  const float share = joining_ == Joining::rivals ? 1 : 1 / static_cast<float>(count);
  for (size_t i = 0; i < count * outputs_; ++i) joined[i % width] += share * logits_[first + i];
  for (size_t choice = 0; joining_ == Joining::rivals && choice < count; ++choice) {
    if (example.sequence(choice).length == 0) joined[choice] = kLogitOfNoChoice;
  }
  loss_ += of_row_.of(example, joined, factor_, slopes);
  for (size_t i = 0; i < count * outputs_; ++i) gradients_[first + i] = share * slopes[i % width];
  is_settled_[row] = true;
}

}  // namespace tightfit
