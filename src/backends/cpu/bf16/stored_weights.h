#pragma once

#include "graph/graph.h"

namespace tightfit::cpu {

// For products that round and arrange a weight themselves. Each then reads the weight as it is stored, and the nodes
// that would only widen it and pack it for them are dropped. The result can be run, but `verify` would refuse it.
Graph reading_stored_weights(Graph graph);

}  // namespace tightfit::cpu
