// The two further terms of disentangled attention, without a gather for each pair. Within a line, a pair's distance
// follows from its place. So the tables are spread to a line for each distance, and products with those are sheared.
#pragma once

#include <cstdint>

#include "backends/xla/stablehlo/tensor_ops.h"
#include "graph/ops/attention.h"

namespace tightfit::stablehlo {

// Some tokens of every line.
struct Run {
  int64_t first;
  int64_t count;
};

// Queries and keys are [line, token, head, feature], and scores [line, head, query, key], of all a line's keys.
class PositionTerms {
 public:
  PositionTerms(const op::Attention& op, Tensor position_keys, Tensor position_queries);

  Tensor scores(const Tensor& q, const Tensor& k, Run queries) const;

  // In f32. Those of the queries and keys are [line, head, token, feature], and those of the tables as the tables.
  struct Gradients {
    Tensor queries, keys, position_keys, position_queries;
  };
  Gradients gradients(const Tensor& by_scores, const Tensor& q, const Tensor& k, Run queries) const;

 private:
  // One side's tokens meet the other's through one table.
  struct Meeting {
    Tensor tokens;
    Tensor choice;  // [distance, table's line], one-hot
    Tensor spread;  // [distance, head, feature]
  };
  // `sign` is 1 where the own side is the queries, and -1 where it is the keys.
  Meeting term(const Tensor& all_tokens, Run own, Run other, int64_t sign) const;

  const op::Attention* op_;
  Tensor position_keys_;
  Tensor position_queries_;
};

}  // namespace tightfit::stablehlo
