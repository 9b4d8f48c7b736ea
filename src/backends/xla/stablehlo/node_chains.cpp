#include "backends/xla/stablehlo/node_chains.h"

#include <algorithm>
#include <variant>

namespace tightfit::stablehlo {
namespace {

int64_t count_uses(const Graph& graph, ValueId value) {
  int64_t uses = std::ranges::count(graph.outputs, value);
  for (const Node& node : graph.nodes) uses += std::ranges::count(node.inputs, value);
  return uses;
}

// Of two nodes or more, among those that are `wanted`.
template <class Kind>
std::vector<Chain> chains_of(const Graph& graph, const auto& wanted) {
  constexpr size_t kTotal = Kind::updates[0].input;
  std::vector<Chain> chains;
  for (const Node& node : graph.nodes) {
    if (!std::holds_alternative<Kind>(node.op)) continue;
    auto chain = chains.end();
    if (node.inputs.size() > kTotal && count_uses(graph, node.inputs[kTotal]) == 1)
      chain = std::ranges::find(chains, node.inputs[kTotal], [](const Chain& one) { return one.back()->outputs[0]; });
    (chain == chains.end() ? chains.emplace_back() : *chain).push_back(&node);
  }
  for (Chain& chain : chains) std::erase_if(chain, [&](const Node* node) { return !wanted(*node); });
  std::erase_if(chains, [](const Chain& chain) { return chain.size() < 2; });
  return chains;
}

}  // namespace

std::vector<Chain> chains_of_squared_norms(const Graph& graph) {
  return chains_of<op::SquaredNorm>(graph, [](const Node& /*node*/) { return true; });
}

// Frozen weights are left apart, since joining them would copy what need not even be cast.
std::vector<Chain> chains_of_input_gradients(const Graph& graph) {
  return chains_of<op::LinearInputGrad>(graph, [&](const Node& node) {
    return std::ranges::any_of(graph.nodes, [&](const Node& other) {
      return std::holds_alternative<op::LinearWeightGrad>(other.op) && other.inputs[0] == node.inputs[0] &&
             graph.values[other.inputs[1]] == graph.values[node.outputs[0]];
    });
  });
}

}  // namespace tightfit::stablehlo
