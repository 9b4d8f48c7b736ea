#pragma once

#include <cstdint>

#include "graph/graph.h"

namespace tightfit {

// The least that an op must do, whatever its back end.
struct Work {
  double flops = 0;  // of matrix products alone
  double bytes = 0;  // each operand once

  Work& operator+=(const Work& other) {
    flops += other.flops;
    bytes += other.bytes;
    return *this;
  }
};

// Attention's products are left out, since they depend on the rows' lengths.
Work work_of(const Graph& graph, const Node& node, Extents extents);
Work work_of(const Graph& graph, Extents extents);

// The pairs of a query and a key that it sees, in one row.
int64_t visible_pairs(const op::Attention& op, int64_t queries, int64_t keys);

}  // namespace tightfit
