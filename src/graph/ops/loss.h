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
  huber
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

Types infer(const Loss& op, const Signature& in);

}  // namespace op
}  // namespace tightfit
