#include "graph/work.h"

#include <algorithm>

namespace tightfit {
namespace {

template <class... Kinds>
bool is_one_of(const Op& op) {
  return (std::holds_alternative<Kinds>(op) || ...);
}

double flops_of(const Graph& graph, const Node& node, Extents extents) {
  const auto input = [&](size_t index) -> const Type& { return graph.values[node.inputs[index]]; };
  // Every element of one operand meets this many of the other.
  const auto product = [&](size_t left, int64_t meets) {
    return 2 * static_cast<double>(input(left).elements(extents)) * static_cast<double>(meets);
  };
  if (is_one_of<op::Linear, op::LinearAdd, op::LinearInputGrad, op::FourBitLinear, op::FourBitInputGrad>(node.op))
    return product(0, graph.values[node.outputs[0]].width);
  if (is_one_of<op::LinearWeightGrad>(node.op)) return product(0, input(1).width);
  if (is_one_of<op::WordLoss>(node.op)) return product(0, input(1).fixed_height);
  // The logits again, and the gradients of x and perhaps of the table.
  if (is_one_of<op::WordLossGrad>(node.op)) return product(1, input(2).fixed_height * std::ssize(node.outputs));
  return 0;
}

double bytes_of(const Graph& graph, const Node& node, Extents extents) {
  const auto bytes = [&](ValueId value) { return static_cast<double>(graph.values[value].plain_bytes(extents)); };
  // These touch only some lines of their table.
  if (is_one_of<op::Gather>(node.op)) return 2 * bytes(node.outputs[0]);
  if (is_one_of<op::ScatterAdd>(node.op)) return 3 * bytes(node.inputs[0]);
  double total = 0;
  for (const ValueId value : node.inputs) total += bytes(value);
  for (const ValueId value : node.outputs) total += bytes(value);
  return total;
}

}  // namespace

Work work_of(const Graph& graph, const Node& node, Extents extents) {
  return {flops_of(graph, node, extents), bytes_of(graph, node, extents)};
}

Work work_of(const Graph& graph, Extents extents) {
  Work total;
  for (const Node& node : graph.nodes) total += work_of(graph, node, extents);
  return total;
}

int64_t visible_pairs(const op::Attention& op, int64_t queries, int64_t keys) {
  const int64_t reach = op.window > 0 ? op.window : keys;
  int64_t pairs = 0;
  for (int64_t query = 0; query < queries; ++query) {
    const int64_t place = op.causal ? keys - queries + query : query;
    pairs += std::min(keys, place + (op.causal ? 1 : reach)) - std::max<int64_t>(0, place - reach + 1);
  }
  return pairs;
}

}  // namespace tightfit
