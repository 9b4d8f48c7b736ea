// Computes on the host a loss that joins the logits of a row's sequences, which may lie in different micro-batches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <utility>
#include "data/tokens/example.h"
#include "graph/ops/loss.h"
#include "learner/example_loss.h"

namespace tightfit {

// Says how the logits of a row's sequences become the row's own.
enum class Joining : uint8_t {
  none,   // a row has one sequence, or the model scores tokens
  mean,   // they are the windows of one text
  rivals  // each has one logit, and the row has them all
};

class JoinedLoss {
 public:
  // A sequence has `outputs` logits.
  JoinedLoss(Joining joining, ExampleLoss of_row, size_t outputs)
      : joining_(joining), of_row_(std::move(of_row)), outputs_(outputs) {}

  // The rows must last until the next call. Their sequences are numbered on from one row to the next.
  void start(std::span<const Example> rows);
  std::span<float> logits() { return logits_; }
  std::span<float> logits_of(size_t sequence) { return logits().subspan(sequence * outputs_, outputs_); }

  // Computes a row's loss and gradient, once all its logits are there.
  void settle(size_t row);
  bool is_settled(size_t row) const { return is_settled_[row]; }

  // These two are of the weighted mean over all the rows.
  std::span<const float> gradient_of(size_t sequence) const {
    return std::span(gradients_).subspan(sequence * outputs_, outputs_);
  }
  double loss() const { return loss_; }

 private:
  Joining joining_;
  ExampleLoss of_row_;
  size_t outputs_;
  std::span<const Example> rows_;
  double factor_ = 0;
  double loss_ = 0;
  std::vector<size_t> first_sequences_;
  std::vector<bool> is_settled_;
  std::vector<float> logits_;
  std::vector<float> gradients_;
  std::vector<float> scratch_;
};

}  // namespace tightfit
