#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <functional>
#include "graph/op.h"

namespace tightfit {

using ValueId = uint32_t;

struct Node {
  Op op;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  bool operator==(const Node&) const = default;

  std::string_view name() const;
  // The op's updates, less those of optional inputs that were left out.
  std::vector<Update> updates() const;
};

// A pure function in single-assignment form, with its nodes in an order that can be run.
struct Graph {
  std::vector<Type> values;
  std::vector<Node> nodes;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  // Outputs that take over an input's buffer, by position.
  std::vector<Update> donations;
  bool operator==(const Graph&) const = default;

  ValueId add_input(const Type& type);
  // Checks the op's input types, and appends it.
  std::vector<ValueId> apply(const Op& op, std::vector<ValueId> operands);
};

// Copies a graph, with inputs of these types. `apply` appends to the copy what stands for each node, given the copies
// of the node's inputs, and returns what stands for its outputs.
using NodeRewriter = std::function<std::vector<ValueId>(Graph& copy, const Node& node, std::vector<ValueId> inputs)>;
Graph rewritten(const Graph& graph, const Types& inputs, const NodeRewriter& apply);
Types input_types(const Graph& graph);

// Throws unless every value is defined once, before its uses, with the type that its op gives.
void verify(const Graph& graph);

}  // namespace tightfit
