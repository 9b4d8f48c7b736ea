// Where each tensor of a Program lives. The arena holds the temporary slots, then the running graph's own values,
// then any gradients on their way to other ranks, then the running op's scratch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "runtime/program.h"

namespace tightfit::cpu {

struct Range {
  size_t offset = 0;
  size_t bytes = 0;
};

struct Home {
  enum class Kind : uint8_t { arena, input, output };
  Kind kind = Kind::arena;
  size_t at = 0;  // an offset among the graph's own values, or a position among its inputs or outputs
};

struct NodeLayout {
  std::vector<Update> copies;  // updates that cannot be done in place
  std::vector<Range> dead_after;
};

struct GraphLayout {
  std::vector<Home> homes;
  std::vector<NodeLayout> nodes;
  size_t bytes = 0;
};

struct ProgramLayout {
  std::vector<Range> slots;
  size_t slot_bytes = 0;
  std::vector<GraphLayout> graphs;
  size_t graph_bytes = 0;
};

using SizeOf = std::function<size_t(const Type&)>;
// `graphs` are the program's, in the form in which they will run.
ProgramLayout lay_out(const Program& program, const std::vector<Graph>& graphs, const SizeOf& size_of);

}  // namespace tightfit::cpu
