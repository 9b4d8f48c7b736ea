// One table of cases drives both the comparison of back ends and the check of derivatives.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "backends/reference/tensor.h"
#include "graph/graph.h"

namespace tightfit {

// Four real rows of 5, 1, 53 and 17 tokens, then filler. The sizes are buckets of every back end.
inline constexpr Extents kCaseExtents{96, 48};
inline constexpr int64_t kCaseLongestRow = 53;

struct OpCase {
  std::string name;
  Graph graph;
  reference::Tensors inputs;  // exactly representable in their types
  bool differentiable = true;
};

inline void PrintTo(const OpCase& c, std::ostream* out) { *out << c.name; }  // NOLINT(readability-identifier-naming)

std::vector<OpCase> op_cases();
// Those, and the products of integers, which XLA lacks.
std::vector<OpCase> cpu_op_cases();
// For the back ends that compute in f16.
std::vector<OpCase> f16_op_cases();

// The case with its backward pass. Its outputs are the case's, then each float input's gradient. With `add_to_totals`
// those are added to running totals, which are donated.
OpCase with_gradients(const OpCase& forward, bool add_to_totals);

reference::Tensor random_tensor(const Type& type, uint64_t seed, float deviation = 1);

}  // namespace tightfit
