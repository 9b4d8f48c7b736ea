// Declares how the training loop gets the examples of each step from a task.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include <array>
#include <memory>
#include <utility>
#include <vector>
#include "data/tokens/example.h"

namespace tightfit {

// Turns the numbers of a step's examples into what the loss takes.
class StepSource {
 public:
  virtual ~StepSource() = default;

  // Gives the rows with targets and weights. They last until the call after the next, since a step may be unfinished.
  virtual std::span<const Example> examples(std::span<const uint32_t> rows, int64_t epoch) = 0;
  // Returns the step's loss under the best prediction that ignores the text, if that is known.
  virtual std::optional<double> prior_loss(std::span<const Example> step) const = 0;
  // Returns that prediction, on the scale of the steps' targets, or no logits if it is not known.
  virtual std::span<const float> prior_logits() const { return {}; }
  // Turns one row's logits from that scale to the one on which they are scored.
  virtual void restore_scale(std::span<float> /*logits*/) const {}
  // Turns them the other way.
  virtual void standardize(std::span<float> /*logits*/) const {}
};

// This is the base of a source that changes the examples of another, and passes everything else on.
class ChangedSteps : public StepSource {
 public:
  explicit ChangedSteps(std::unique_ptr<StepSource> inner) : inner_(std::move(inner)) {}

  std::optional<double> prior_loss(std::span<const Example> step) const override { return inner_->prior_loss(step); }
  std::span<const float> prior_logits() const override { return inner_->prior_logits(); }
  void restore_scale(std::span<float> logits) const override { inner_->restore_scale(logits); }

 protected:
  // Holds copies of a step's examples, with room for `floats_per_row` numbers of each.
  struct Copies {
    std::vector<Example> examples;
    std::vector<float> floats;

    // Copies `values` into that room.
    std::span<float> keep(std::span<const float> values) {
      floats.insert(floats.end(), values.begin(), values.end());
      return std::span(floats).last(values.size());
    }
  };

  Copies& copies_of(std::span<const uint32_t> rows, int64_t epoch, size_t floats_per_row) {
    Copies& copies = copies_.at(calls_++ % 2);
    const std::span<const Example> given = inner_->examples(rows, epoch);
    copies.examples.assign(given.begin(), given.end());
    copies.floats.clear();
    copies.floats.reserve(given.size() * floats_per_row);
    return copies;
  }
  const StepSource& inner() const { return *inner_; }

 private:
  std::unique_ptr<StepSource> inner_;
  std::array<Copies, 2> copies_;
  size_t calls_ = 0;
};

}  // namespace tightfit
