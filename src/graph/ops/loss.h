#pragma once

#include <cstdint>

namespace tightfit {

// A row's loss is the mean over its logits, except for `cross_entropy`, which is one softmax.
enum class LossKind : uint8_t { binary_cross_entropy, cross_entropy, squared_error };

namespace op {

// (logits, targets, row weights, total) -> (total + the weighted sum of the rows' losses, its gradient by the logits)
struct Loss {
  static constexpr const char* name = "loss";
  LossKind kind;
  bool operator==(const Loss&) const = default;
};

}  // namespace op
}  // namespace tightfit
