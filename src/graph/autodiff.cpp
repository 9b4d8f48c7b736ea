#include "graph/autodiff.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "graph/tape.h"

namespace tightfit {
namespace {

std::vector<bool> values_that_need_gradients(const Graph& graph, std::span<const Wanted> wanted) {
  std::vector<bool> needs(graph.values.size());
  for (size_t i = 0; i < graph.inputs.size(); ++i) needs[graph.inputs[i]] = wanted[i] != Wanted::none;
  for (const Node& node : graph.nodes) {
    const bool needed = std::ranges::any_of(node.inputs, [&](ValueId input) { return needs[input]; });
    for (const ValueId output : node.outputs) needs[output] = needed;
  }
  return needs;
}

void derive_node(const Node& node, Tape& tape) {
  std::visit(
      [&](const auto& op) {
        if constexpr (requires { derive(op, node, tape); }) {
          derive(op, node, tape);
        } else {
          fail("graph: {} has no derivative.", op.name);
        }
      },
      node.op);
}

}  // namespace

Derivative differentiate(const Graph& forward, std::span<const Wanted> wanted) {
  Derivative result{.graph = forward, .forward_nodes = forward.nodes.size()};
  Graph& graph = result.graph;
  Tape tape(graph, values_that_need_gradients(forward, wanted));

  for (size_t i = 0; i < forward.inputs.size(); ++i) {
    if (wanted[i] == Wanted::none) continue;
    InputGradient& gradient = result.input_gradients.emplace_back(InputGradient{.input = i});
    if (wanted[i] == Wanted::added) {
      const ValueId total = graph.add_input(tape.type(forward.inputs[i]));
      gradient.total = total;
      tape.set(forward.inputs[i], total);
    }
  }
  for (const ValueId output : forward.outputs) {
    result.output_gradients.push_back(graph.add_input(tape.type(output)));
    tape.add(output, result.output_gradients.back());
  }

  for (const Node& node : forward.nodes | std::views::reverse) {
    if (std::ranges::any_of(node.outputs, [&](ValueId output) { return tape.has_gradient(output); }))
      derive_node(node, tape);
  }

  for (InputGradient& gradient : result.input_gradients) {
    gradient.result = tape.total(forward.inputs[gradient.input]);
    // A sum hands one gradient to both its terms, and each output needs a buffer of its own.
    if (std::ranges::count(graph.inputs, gradient.result) + std::ranges::count(graph.outputs, gradient.result) > 0) {
      gradient.result = tape.apply(op::Cast{tape.type(gradient.result).dtype}, {gradient.result});
    }
    graph.outputs.push_back(gradient.result);
  }
  return result;
}

}  // namespace tightfit
