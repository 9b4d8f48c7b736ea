#include "graph/four_bit_weights.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace tightfit {
namespace {

// Whether only linear layers read the value, as their weight. It may be packed on the way.
bool is_only_a_weight(const Graph& graph, ValueId value) {
  return std::ranges::all_of(graph.nodes, [&](const Node& node) {
    if (std::ranges::count(node.inputs, value) == 0) return true;
    if (std::holds_alternative<op::Pack>(node.op)) return is_only_a_weight(graph, node.outputs[0]);
    return std::holds_alternative<op::Linear>(node.op) && node.inputs[1] == value;
  });
}

std::set<size_t> matrices_of_blocks(const Model& model) {
  std::set<size_t> matrices;
  std::set<size_t> others;
  for (size_t number = 0; number < model.stages.size(); ++number) {
    const Stage& stage = model.stages[number];
    const bool is_block = number > 0 && number + 1 < model.stages.size();
    for (size_t input = 0; input < stage.inputs.size(); ++input) {
      if (const auto* id = std::get_if<ParameterId>(&stage.inputs[input]))
        (is_block && is_only_a_weight(stage.graph, stage.graph.inputs[input]) ? matrices : others).insert(id->index);
    }
  }
  std::erase_if(matrices, [&](size_t index) {
    return others.contains(index) || model.parameters[index].origin != Origin::pretrained;
  });
  return matrices;
}

Graph with_four_bit_products(const Stage& stage, const std::vector<Parameter>& parameters) {
  Types types = input_types(stage.graph);
  // The copy's inputs are its first values.
  std::map<ValueId, FourBits> formats;
  for (size_t input = 0; input < types.size(); ++input) {
    const auto* id = std::get_if<ParameterId>(&stage.inputs[input]);
    if (id == nullptr || !parameters[id->index].four_bits) continue;
    types[input] = parameters[id->index].type;
    formats.emplace(input, *parameters[id->index].four_bits);
  }
  return rewritten(stage.graph, types, [&](Graph& graph, const Node& node, std::vector<ValueId> inputs) {
    if (std::holds_alternative<op::Pack>(node.op) && formats.contains(inputs[0])) return inputs;
    const bool reads_four_bits = std::holds_alternative<op::Linear>(node.op) && formats.contains(inputs[1]);
    const Op op = reads_four_bits ? op::FourBitLinear{formats.at(inputs[1])} : node.op;
    return graph.apply(op, std::move(inputs));
  });
}

}  // namespace

void hold_in_four_bits(Model& model, const FourBitChoice& choose) {
  bool has_any = false;
  for (const size_t index : matrices_of_blocks(model)) {
    Parameter& matrix = model.parameters[index];
    matrix.four_bits = choose(matrix);
    if (matrix.four_bits) matrix.type = Type::fixed(DType::u32, matrix.type.fixed_height, matrix.four_bits->words());
    has_any |= matrix.four_bits.has_value();
  }
  for (size_t stage = 1; has_any && stage + 1 < model.stages.size(); ++stage)
    model.stages[stage].graph = with_four_bit_products(model.stages[stage], model.parameters);
}

}  // namespace tightfit
