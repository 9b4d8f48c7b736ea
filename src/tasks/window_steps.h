// Turns the windows of tagged rows into examples, each with the words that it owns.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "data/tokens/dataset.h"
#include "tasks/step_source.h"
#include "tasks/task.h"

namespace tightfit {

// An example's number is that of its window among all the table's sequences.
class WindowSteps final : public StepSource {
 public:
  WindowSteps(LossKind loss, const LossSettings& settings, const Dataset& data,
              std::span<const uint32_t> training_rows);

  std::span<const Example> examples(std::span<const uint32_t> windows, int64_t epoch) override;
  std::optional<double> prior_loss(std::span<const Example> step) const override;
  std::span<const float> prior_logits() const override { return prior_logits_; }

 private:
  // Holds the windows of one step back to back.
  struct Buffer {
    std::vector<int32_t> ids;
    std::vector<int32_t> places;
    std::vector<float> targets;
    std::vector<float> target_weights;
    std::vector<size_t> word_counts;
    std::vector<Example> examples;
  };

  void add_words(uint32_t window, Buffer& buffer);
  void add_targets(size_t tag, Buffer& buffer) const;

  const Dataset* data_;
  LossKind loss_;
  double smoothing_;
  std::vector<double> tag_weights_;  // empty if all are 1
  std::vector<float> prior_logits_;
  std::vector<int32_t> owned_;
  mutable std::vector<float> scratch_;  // so that a step allocates nothing
  std::array<Buffer, 2> buffers_;
  size_t calls_ = 0;
};

}  // namespace tightfit
