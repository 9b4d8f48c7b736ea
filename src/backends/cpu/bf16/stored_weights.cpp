#include "backends/cpu/bf16/stored_weights.h"

#include <algorithm>

namespace tightfit::cpu {

Graph reading_stored_weights(Graph graph) {
  std::vector<const Node*> producers(graph.values.size());
  const auto past = [&]<class Kind>(ValueId value, const Kind& op) {
    const Node* node = producers[value];
    return node != nullptr && node->op == Op(op) ? node->inputs[0] : value;
  };
  std::vector<bool> is_read(graph.values.size());
  for (const ValueId output : graph.outputs) is_read[output] = true;
  for (Node& node : graph.nodes) {
    for (ValueId& input : node.inputs) {
      const ValueId weight = past(input, op::Pack{DType::bf16, graph.values[input].layout});
      if (weight != input) input = past(weight, op::Cast{DType::f32});
    }
    for (const ValueId output : node.outputs) producers[output] = &node;
  }
  for (auto node = graph.nodes.end(); node != graph.nodes.begin();) {
    --node;
    const bool converts = std::holds_alternative<op::Pack>(node->op) || std::holds_alternative<op::Cast>(node->op);
    if (converts && !is_read[node->outputs[0]]) {
      graph.values[node->outputs[0]].width = 0;  // so that the arena gives it no room
      node = graph.nodes.erase(node);
      continue;
    }
    for (const ValueId input : node->inputs) is_read[input] = true;
  }
  return graph;
}

}  // namespace tightfit::cpu
