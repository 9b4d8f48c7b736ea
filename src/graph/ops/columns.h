// Ops that move runs of columns, for a layer that computes several things in one matmul.
#pragma once

#include <cstdint>

#include "graph/ops/signature.h"

namespace tightfit::op {

// (x) -> its columns, in parts of equal width
struct Split {
  static constexpr const char* name = "split";
  int64_t parts;
  bool operator==(const Split&) const = default;
};

// (parts of one type...) -> those side by side
struct Join {
  static constexpr const char* name = "join";
  bool operator==(const Join&) const = default;
};

Types infer(const Split& op, const Signature& in);
Types infer(const Join& op, const Signature& in);

void derive(const Split& op, const Node& node, Tape& tape);

}  // namespace tightfit::op
