// Ops that move runs of columns, for a layer that computes several things in one matmul.
#pragma once

#include <cstdint>

#include <vector>
#include "graph/ops/signature.h"

namespace tightfit::op {

// (x) -> its columns, in parts of these widths
struct Split {
  static constexpr const char* name = "split";
  std::vector<int64_t> widths;
  bool operator==(const Split&) const = default;
};

// (parts of one height and element type...) -> those side by side
struct Join {
  static constexpr const char* name = "join";
  bool operator==(const Join&) const = default;
};

Types infer(const Split& op, const Signature& in);
Types infer(const Join& op, const Signature& in);

void derive(const Split& op, const Node& node, Tape& tape);

}  // namespace tightfit::op
