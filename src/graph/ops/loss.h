#pragma once

#include <array>
#include <cstdint>

#include "graph/ops/signature.h"

namespace tightfit {

// The focal losses have a gamma of 2, and Huber's has a delta of 1.
enum class LossKind : uint8_t {
  binary_cross_entropy,
  cross_entropy,
  squared_error,
  binary_focal,
  softmax_focal,
  absolute_error,
  huber,
  given  // the logit times the target, for a model whose output is its own loss
};

// Such a loss is the sum of a row's terms, one for each logit. Any other is their mean.
constexpr bool is_softmax(LossKind kind) { return kind == LossKind::cross_entropy || kind == LossKind::softmax_focal; }

namespace op {

// (logits, targets, each term's weight, total) -> (total + the rows' weighted losses, its gradient by the logits)
struct Loss {
  static constexpr const char* name = "loss";
  static constexpr std::array updates = {Update{3, 0}};
  LossKind kind;
  bool operator==(const Loss&) const = default;
};

// The columns of WordLoss's scores.
enum WordScore : uint8_t {
  kCrossEntropy,
  kHit,    // 1 where no word has a higher logit than the true one
  kCount,  // 1
  kWordScores
};

// (x, table, bias, words) -> (the scores of the logits `x table' + bias` against each line's true word, their
// log-sum-exp). A line whose word is -1 scores zeros. The products may be taken in the type of x.
struct WordLoss {
  static constexpr const char* name = "word_loss";
  int64_t chunk;  // only so many words' logits exist at once
  bool operator==(const WordLoss&) const = default;
};

// (dy, x, table, bias, words, log-sum-exp, bias's total[, table's total]) -> (dx, those totals with their gradients)
struct WordLossGrad {
  static constexpr const char* name = "word_loss_grad";
  static constexpr std::array updates = {Update{6, 1}, Update{7, 2}};
  int64_t chunk;
  bool operator==(const WordLossGrad&) const = default;
};

Types infer(const Loss& op, const Signature& in);
Types infer(const WordLoss& op, const Signature& in);
Types infer(const WordLossGrad& op, const Signature& in);

void derive(const WordLoss& op, const Node& node, Tape& tape);

}  // namespace op
}  // namespace tightfit
