#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "graph/ops/signature.h"

namespace tightfit::op {

// A probability's dropout element is its head's number times this, plus its key's position in the row.
inline constexpr uint32_t kDropoutHeadStride = 1U << 20U;

// (q, k, v, query spans, key spans[, the queries' dropout keys][, its tables of positions])
//   -> (output, log-sum-exp of each query and head)
// Each row's queries attend to that row's keys. Filler gives zeros. With fewer heads in k and v than in q, each serves
// a run of q's.
struct Attention {
  static constexpr const char* name = "attention";
  int64_t heads;
  float dropout;
  // A query sees no later key. A row's queries are then those of its last tokens.
  bool causal = false;
  int64_t window = 0;  // a query sees only the keys that are fewer tokens away than this; 0 is all
  // The line of the tables of positions for each distance from -n to n. In disentangled attention they never fall. It
  // has two tables, and a score is the sum of query . key, query . position key and position query . key.
  std::vector<int32_t> position_lines;
  // There is one table instead, in f32, and a scaled score gains the element in its head's column.
  bool has_distance_biases = false;
  float own_scale = 0;  // above 0, it replaces the usual scale of the scores
  float soft_cap = 0;   // above 0, a scaled score s becomes soft_cap * tanh(s / soft_cap)

  bool is_disentangled() const { return !position_lines.empty() && !has_distance_biases; }
  size_t position_tables() const { return is_disentangled() ? 2 : static_cast<size_t>(has_distance_biases); }
  size_t positions_input() const { return dropout > 0 ? 6 : 5; }
  // `distance` is the query's place less the key's.
  int32_t line_at(int64_t distance) const {
    const int64_t reach = std::ssize(position_lines) / 2;
    return position_lines[std::clamp(distance, -reach, reach) + reach];
  }
  double scale(int64_t head_size) const {
    if (own_scale > 0) return own_scale;
    return 1 / std::sqrt(static_cast<double>(head_size * (is_disentangled() ? 3 : 1)));
  }
  bool operator==(const Attention&) const = default;
};

// (the inputs of Attention, its output, dy, log-sum-exp)
//   -> (dq, dk, dv[, the gradients of the tables of positions])
struct AttentionGrad {
  static constexpr const char* name = "attention_grad";
  Attention forward;
  bool operator==(const AttentionGrad&) const = default;
};

Types infer(const Attention& op, const Signature& in);
Types infer(const AttentionGrad& op, const Signature& in);

void derive(const Attention& op, const Node& node, Tape& tape);

}  // namespace tightfit::op
