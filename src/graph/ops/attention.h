#pragma once

#include <cstdint>

#include "graph/ops/signature.h"

namespace tightfit::op {

// A probability's dropout element is its head's number times this, plus its key's position in the row.
inline constexpr uint32_t kDropoutHeadStride = 1U << 20U;

// (q, k, v, query spans, key spans[, the queries' dropout keys]) -> (output, log-sum-exp of each query and head)
// Each row's queries attend to that row's keys. Filler gives zeros. With fewer heads in k and v than in q, each serves
// a run of q's.
struct Attention {
  static constexpr const char* name = "attention";
  int64_t heads;
  float dropout;
  // A query sees no later key. A row's queries are then those of its last tokens.
  bool causal = false;
  int64_t window = 0;  // if causal, how many keys a query sees, its own included; 0 is all
  bool operator==(const Attention&) const = default;
};

// (the inputs of Attention, dy, log-sum-exp) -> (dq, dk, dv)
struct AttentionGrad {
  static constexpr const char* name = "attention_grad";
  Attention forward;
  bool operator==(const AttentionGrad&) const = default;
};

Types infer(const Attention& op, const Signature& in);
Types infer(const AttentionGrad& op, const Signature& in);

void derive(const Attention& op, const Node& node, Tape& tape);

}  // namespace tightfit::op
