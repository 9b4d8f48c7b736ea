#include "graph/tape.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace tightfit {

Tape::Tape(Graph& graph, std::vector<bool> wanted) : graph_(&graph), wanted_(std::move(wanted)) {}

const Node& Tape::producer(ValueId value) const {
  for (const Node& node : graph_->nodes) {
    if (std::ranges::count(node.outputs, value) > 0) return node;
  }
  fail("graph: value {} is an input, and has no producer.", value);
}

std::vector<ValueId> Tape::apply_all(const Op& op, std::vector<ValueId> inputs) {
  return graph_->apply(op, std::move(inputs));
}

ValueId Tape::total(ValueId value) {
  return has_gradient(value) ? gradients_.at(value) : apply(op::Zeros{type(value)}, {});
}

void Tape::set(ValueId value, ValueId gradient) {
  if (wants(value)) gradients_[value] = gradient;
}

void Tape::add(ValueId value, ValueId gradient) {
  set(value, has_gradient(value) ? apply(op::Add{}, {gradients_.at(value), gradient}) : gradient);
}

}  // namespace tightfit
