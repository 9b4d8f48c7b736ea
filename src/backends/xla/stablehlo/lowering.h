#pragma once

#include <cstdint>
#include <string>

#include "backends/xla/stablehlo/function.h"
#include "graph/graph.h"

namespace tightfit::stablehlo {

// What a graph leaves open and a compiler must know.
struct Setting {
  Extents extents;

  int64_t devices = 1;
  Products products = Products::fused;
};

// A module whose `main` takes the graph's inputs and gives its outputs, with its donations.
std::string lower(const Graph& graph, const Setting& setting);

}  // namespace tightfit::stablehlo
