#include "graph/integer_products.h"

namespace tightfit {
namespace {

Graph with_integer_products(const Graph& old, DType precision) {
  Graph graph;
  std::vector<ValueId> copies(old.values.size());
  for (const ValueId input : old.inputs) copies[input] = graph.add_input(old.values[input]);
  for (const Node& node : old.nodes) {
    std::vector<ValueId> inputs = node.inputs;
    for (ValueId& input : inputs) input = copies[input];
    if (std::holds_alternative<op::Linear>(node.op) || std::holds_alternative<op::LinearAdd>(node.op)) {
      inputs[0] = graph.apply(op::Quantise{precision, Layout::left_lines}, {inputs[0]})[0];
      inputs[1] = graph.apply(op::Pack{precision, Layout::packed_for_forward}, {inputs[1]})[0];
    }
    const std::vector<ValueId> outputs = graph.apply(node.op, inputs);
    for (size_t i = 0; i < outputs.size(); ++i) copies[node.outputs[i]] = outputs[i];
  }
  for (const ValueId output : old.outputs) graph.outputs.push_back(copies[output]);
  return graph;
}

}  // namespace

void quantise_products(Model& model, DType precision) {
  if (!is_quantised(precision)) return;
  for (size_t stage = 1; stage + 1 < model.stages.size(); ++stage)
    model.stages[stage].graph = with_integer_products(model.stages[stage].graph, precision);
}

}  // namespace tightfit
