#pragma once

#include <array>
#include <cstdint>

#include "graph/ops/signature.h"

namespace tightfit {

// A row's loss is the mean over its logits, except for `cross_entropy`, which is one softmax.
enum class LossKind : uint8_t { binary_cross_entropy, cross_entropy, squared_error };

namespace op {

// (logits, targets, row weights, total) -> (total + the weighted sum of the rows' losses, its gradient by the logits)
struct Loss {
  static constexpr const char* name = "loss";
  static constexpr std::array updates = {Update{3, 0}};
  LossKind kind;
  bool operator==(const Loss&) const = default;
};

Types infer(const Loss& op, const Signature& in);

}  // namespace op
}  // namespace tightfit
