// Ops that move whole lines of a matrix. "Spans" hold each row's first token and token count. Real rows lie back to
// back from token 0, or in the program's lines if it has any. A filler row is an empty span at their end.
#pragma once

#include <array>
#include <cstdint>

#include "graph/ops/signature.h"

namespace tightfit::op {

// (table, indices) -> the table's lines; index -1 gives zeros
struct Gather {
  static constexpr const char* name = "gather";
  int32_t untrained_line = -1;  // gets no gradient, as PyTorch's padding_idx
  bool operator==(const Gather&) const = default;
};

// (dy, indices, total) -> total, with each line of dy added at its index
struct ScatterAdd {
  static constexpr const char* name = "scatter_add";
  static constexpr std::array updates = {Update{2, 0}};
  int32_t untrained_line = -1;
  bool operator==(const ScatterAdd&) const = default;
};

// (x, spans) -> the mean of each row's tokens; zeros for filler
struct RowMean {
  static constexpr const char* name = "row_mean";
  bool operator==(const RowMean&) const = default;
};

// (dy, spans) -> dx
struct RowMeanGrad {
  static constexpr const char* name = "row_mean_grad";
  bool operator==(const RowMeanGrad&) const = default;
};

Types infer(const Gather& op, const Signature& in);
Types infer(const ScatterAdd& op, const Signature& in);
Types infer(const RowMean& op, const Signature& in);
Types infer(const RowMeanGrad& op, const Signature& in);

void derive(const Gather& op, const Node& node, Tape& tape);
void derive(const ScatterAdd& op, const Node& node, Tape& tape);
void derive(const RowMean& op, const Node& node, Tape& tape);

}  // namespace tightfit::op
