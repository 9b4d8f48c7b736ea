#pragma once

#include <cstdint>
#include <string>

#include "graph/graph.h"

namespace tightfit::stablehlo {

// What a graph leaves open and a compiler must know.
struct Setting {
  Extents extents;
  int64_t line_length = 0;  // no row crosses a multiple of it; 0 makes all the tokens one line
  int64_t devices = 1;
  // XLA's CPU plugin compiles a 16-bit product with an f32 result, and at some sizes then cannot run it.
  bool widens_products = false;
};

// A module whose `main` takes the graph's inputs and gives its outputs, with its donations.
std::string lower(const Graph& graph, const Setting& setting);

}  // namespace tightfit::stablehlo
