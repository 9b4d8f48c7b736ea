// Finds runs of nodes that each add to the total of the one before, and that are cheaper to lower together.
#pragma once

#include <vector>

#include "graph/graph.h"

namespace tightfit::stablehlo {

// In the graph's order. No node but the last needs to give its true result.
using Chain = std::vector<const Node*>;

std::vector<Chain> chains_of_squared_norms(const Graph& graph);

// The input gradients of trained layers that read one tensor, as the layers of queries, keys and values do.
std::vector<Chain> chains_of_input_gradients(const Graph& graph);

}  // namespace tightfit::stablehlo
