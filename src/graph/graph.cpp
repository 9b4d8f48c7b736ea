#include "graph/graph.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace tightfit {
namespace {

Types types_of(const Graph& graph, const std::vector<ValueId>& values) {
  Types types(values.size());
  std::ranges::transform(values, types.begin(), [&](ValueId value) { return graph.values.at(value); });
  return types;
}

Types output_types(const Graph& graph, const Node& node) {
  const Types inputs = types_of(graph, node.inputs);
  return std::visit([&](const auto& op) { return infer(op, Signature(op.name, inputs)); }, node.op);
}

void verify_outputs(const Graph& graph) {
  for (const ValueId output : graph.outputs) {
    if (std::ranges::count(graph.inputs, output) + std::ranges::count(graph.outputs, output) != 1) {
      fail("graph: output value {} needs a buffer of its own.", output);
    }
  }
  for (const Update& donation : graph.donations) {
    if (graph.values[graph.inputs.at(donation.input)] != graph.values[graph.outputs.at(donation.output)]) {
      fail("graph: input {} is donated to an output of another type.", donation.input);
    }
  }
}

}  // namespace

std::string_view Node::name() const {
  return std::visit([](const auto& kind) { return std::string_view(kind.name); }, op);
}

std::vector<Update> Node::updates() const {
  std::vector<Update> found;
  std::visit(
      [&]<class Kind>(const Kind& /*op*/) {
        if constexpr (requires { Kind::updates; }) found.assign(Kind::updates.begin(), Kind::updates.end());
      },
      op);
  std::erase_if(found, [&](const Update& update) { return update.input >= inputs.size(); });
  return found;
}

ValueId Graph::add_input(const Type& type) {
  inputs.push_back(static_cast<ValueId>(values.size()));
  values.push_back(type);
  return inputs.back();
}

std::vector<ValueId> Graph::apply(const Op& op, std::vector<ValueId> operands) {
  // An operand is packed or quantised once, however many products read it.
  if (std::holds_alternative<op::Pack>(op) || std::holds_alternative<op::Quantise>(op)) {
    for (const Node& earlier : nodes) {
      if (earlier.op == op && earlier.inputs == operands) return earlier.outputs;
    }
  }
  Node node{op, std::move(operands), {}};
  for (const Type& type : output_types(*this, node)) {
    node.outputs.push_back(static_cast<ValueId>(values.size()));
    values.push_back(type);
  }
  nodes.push_back(std::move(node));
  return nodes.back().outputs;
}

Types input_types(const Graph& graph) { return types_of(graph, graph.inputs); }

Graph rewritten(const Graph& graph, const Types& inputs, const NodeRewriter& apply) {
  Graph copy;
  std::vector<ValueId> copies(graph.values.size());
  for (size_t i = 0; i < inputs.size(); ++i) copies[graph.inputs[i]] = copy.add_input(inputs[i]);
  for (const Node& node : graph.nodes) {
    std::vector<ValueId> operands = node.inputs;
    for (ValueId& operand : operands) operand = copies[operand];
    const std::vector<ValueId> outputs = apply(copy, node, std::move(operands));
    for (size_t i = 0; i < outputs.size(); ++i) copies[node.outputs[i]] = outputs[i];
  }
  for (const ValueId output : graph.outputs) copy.outputs.push_back(copies[output]);
  return copy;
}

void verify(const Graph& graph) {
  std::vector<bool> defined(graph.values.size());
  const auto define = [&](ValueId value) {
    if (defined.at(value)) fail("graph: value {} is defined twice.", value);
    defined[value] = true;
  };
  const auto use = [&](ValueId value) {
    if (!defined.at(value)) fail("graph: value {} is used before it is defined.", value);
  };
  std::ranges::for_each(graph.inputs, define);
  for (const Node& node : graph.nodes) {
    std::ranges::for_each(node.inputs, use);
    std::ranges::for_each(node.outputs, define);
    if (output_types(graph, node) != types_of(graph, node.outputs)) fail("graph: {} has wrong outputs.", node.name());
  }
  std::ranges::for_each(graph.outputs, use);
  verify_outputs(graph);
}

}  // namespace tightfit
