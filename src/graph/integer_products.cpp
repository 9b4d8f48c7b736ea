#include "graph/integer_products.h"

#include <algorithm>

namespace tightfit {
namespace {

bool is_base_weight(const Model& model, const Stage& stage, ValueId value) {
  const auto input = std::ranges::find(stage.graph.inputs, value);
  if (input == stage.graph.inputs.end()) return false;
  const auto* id = std::get_if<ParameterId>(&stage.inputs[input - stage.graph.inputs.begin()]);
  return id != nullptr && model.parameters[id->index].origin == Origin::pretrained;
}

Graph with_integer_products(const Model& model, const Stage& stage, DType precision) {
  const Graph& old = stage.graph;
  Graph graph;
  std::vector<ValueId> copies(old.values.size());
  for (const ValueId input : old.inputs) copies[input] = graph.add_input(old.values[input]);
  for (const Node& node : old.nodes) {
    std::vector<ValueId> inputs = node.inputs;
    for (ValueId& input : inputs) input = copies[input];
    if (std::holds_alternative<op::Linear>(node.op) && is_base_weight(model, stage, node.inputs[1])) {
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
    model.stages[stage].graph = with_integer_products(model, model.stages[stage], precision);
}

}  // namespace tightfit
