// The terms that distances add to attention's scores, without a gather for each pair. Within a line, a pair's distance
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

// Disentangled attention's two terms.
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

// A learned bias for each distance and head, which is the same in every line.
class DistanceBiases {
 public:
  // The scores are multiplied by `scale` after they have gained the biases.
  DistanceBiases(const op::Attention& op, Tensor table, double scale);

  // [1, head, query, key], of all a line's keys.
  Tensor scores(Run queries, int64_t keys) const;
  // That of the table.
  Tensor gradient(const Tensor& by_scores, Run queries) const;

 private:
  // [distance, table's line, 1], true at each distance's line.
  Tensor choice(Run queries, int64_t keys) const;

  const op::Attention* op_;
  Tensor table_;
  double scale_;
};

}  // namespace tightfit::stablehlo
