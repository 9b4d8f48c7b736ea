#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/graph.h"

namespace tightfit {

enum class Wanted : uint8_t {
  none,
  fresh,
  added  // to a running total that is passed in: a parameter's, or that of a value that several stages read
};

struct InputGradient {
  size_t input;                  // its position among the forward graph's inputs
  std::optional<ValueId> total;  // the graph input that brings the running total
  ValueId result;
};

// A forward graph with its backward pass appended. The forward values keep their ids.
struct Derivative {
  Graph graph;
  size_t forward_nodes = 0;
  std::vector<ValueId> output_gradients;  // graph inputs, one for each forward output
  std::vector<InputGradient> input_gradients;
};

// `wanted` has an entry for each of the graph's inputs.
Derivative differentiate(const Graph& forward, std::span<const Wanted> wanted);

}  // namespace tightfit
