#pragma once

#include <map>
#include <vector>

#include "graph/graph.h"

namespace tightfit {

// What a derivative rule works with: the graph that it extends, and each value's gradient so far.
class Tape {
 public:
  // `wanted` marks the values that need a gradient.
  Tape(Graph& graph, std::vector<bool> wanted);

  Type type(ValueId value) const { return graph_->values[value]; }
  const Node& producer(ValueId value) const;
  ValueId apply(const Op& op, std::vector<ValueId> inputs) { return apply_all(op, std::move(inputs))[0]; }
  std::vector<ValueId> apply_all(const Op& op, std::vector<ValueId> inputs);

  bool wants(ValueId value) const { return wanted_[value]; }
  bool has_gradient(ValueId value) const { return gradients_.contains(value); }
  // The gradient of the node's first output; no other has one.
  ValueId gradient(const Node& node) const { return gradients_.at(node.outputs[0]); }
  // The gradient so far, or zeros: for ops that add into it and then `set` the result.
  ValueId total(ValueId value);
  void set(ValueId value, ValueId gradient);
  void add(ValueId value, ValueId gradient);

 private:
  Graph* graph_;
  std::vector<bool> wanted_;
  std::map<ValueId, ValueId> gradients_;
};

}  // namespace tightfit
