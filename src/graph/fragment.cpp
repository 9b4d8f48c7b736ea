#include "graph/fragment.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

namespace tightfit {
namespace {

// Copies the nodes that lead from `given` values (and the graph's inputs) to some outputs.
class Extractor {
 public:
  Extractor(const Graph& whole, const std::vector<bool>& given) : whole_(&whole), producers_(whole.values.size()) {
    for (size_t node = 0; node < whole.nodes.size(); ++node) {
      for (const ValueId output : whole.nodes[node].outputs) {
        if (!given[output]) producers_[output] = node;
      }
    }
  }

  // Nodes from `first_node` on keep their order. Earlier ones are recomputations, and run just before their first use.
  Fragment extract(const std::vector<ValueId>& outputs, size_t first_node) && {
    std::vector<bool> needed(whole_->nodes.size());
    for (const ValueId output : outputs) mark(output, needed);
    for (size_t node = first_node; node < needed.size(); ++node) {
      if (needed[node]) copy_node(whole_->nodes[node]);
    }
    for (const ValueId output : outputs) fragment_.graph.outputs.push_back(copy_of(output));
    fragment_.outputs = outputs;
    return std::move(fragment_);
  }

 private:
  void mark(ValueId value, std::vector<bool>& needed) const {
    const std::optional<size_t> node = producers_[value];
    if (!node || needed[*node]) return;
    needed[*node] = true;
    for (const ValueId input : whole_->nodes[*node].inputs) mark(input, needed);
  }

  ValueId copy_of(ValueId value) {
    if (copies_.contains(value)) return copies_[value];
    if (const std::optional<size_t> node = producers_[value]) {
      copy_node(whole_->nodes[*node]);
    } else {
      copies_[value] = fragment_.graph.add_input(whole_->values[value]);
      fragment_.inputs.push_back(value);
    }
    return copies_[value];
  }

  void copy_node(const Node& node) {
    std::vector<ValueId> inputs = node.inputs;
    for (ValueId& input : inputs) input = copy_of(input);
    const auto outputs = fragment_.graph.apply(node.op, inputs);
    for (size_t i = 0; i < outputs.size(); ++i) copies_[node.outputs[i]] = outputs[i];
  }

  const Graph* whole_;
  std::vector<std::optional<size_t>> producers_;
  std::map<ValueId, ValueId> copies_;
  Fragment fragment_;
};

bool is_packed(const Type& type) { return is_packed_weight(type.layout); }

Pass extract_pass(const Graph& whole, const std::vector<ValueId>& outputs, std::vector<bool> given, size_t first_node,
                  Packing packing) {
  if (packing == Packing::fused) return {.compute = Extractor(whole, given).extract(outputs, first_node)};
  for (size_t value = 0; value < given.size(); ++value) given[value] = given[value] || is_packed(whole.values[value]);
  Pass pass{.compute = Extractor(whole, given).extract(outputs, first_node)};

  std::vector<ValueId> packed = pass.compute.inputs;
  std::erase_if(packed, [&](ValueId input) { return !is_packed(whole.values[input]); });
  pass.pack = Extractor(whole, std::vector<bool>(given.size())).extract(packed, 0);
  return pass;
}

// Whether the value is read as a product's input, for which the backward pass would have to keep it.
bool feeds_a_product(const Graph& stage, ValueId value) {
  return std::ranges::any_of(stage.nodes, [&](const Node& node) {
    return (std::holds_alternative<op::Linear>(node.op) || std::holds_alternative<op::Quantise>(node.op)) &&
           node.inputs[0] == value;
  });
}

bool is_recomputed(const Graph& stage, const Node& node, Recompute recompute) {
  if (recompute != Recompute::cheap) return recompute == Recompute::everything;
  const Op& op = node.op;
  // Each adapter of LoRA may drop its own part of one input.
  if (std::holds_alternative<op::Dropout>(op)) return feeds_a_product(stage, node.outputs[0]);
  return std::holds_alternative<op::LayerNorm>(op) || std::holds_alternative<op::RmsNorm>(op) ||
         std::holds_alternative<op::Activate>(op) || std::holds_alternative<op::Gate>(op) ||
         std::holds_alternative<op::Cast>(op);
}

}  // namespace

Pass inference_pass(const Graph& stage, Packing packing) {
  return extract_pass(stage, stage.outputs, std::vector<bool>(stage.values.size()), 0, packing);
}

TrainingPasses training_passes(const Graph& stage, const Derivative& derivative, Recompute recompute, Packing packing) {
  const Graph& whole = derivative.graph;
  std::vector<bool> kept(whole.values.size());
  for (const Node& node : stage.nodes) {
    for (const ValueId output : node.outputs) {
      kept[output] = !is_recomputed(stage, node, recompute) && !is_packed(whole.values[output]);
    }
  }

  std::vector<ValueId> gradients;
  gradients.reserve(derivative.input_gradients.size());
  for (const InputGradient& gradient : derivative.input_gradients) gradients.push_back(gradient.result);
  Pass backward = extract_pass(whole, gradients, kept, derivative.forward_nodes, packing);

  std::vector<ValueId> outputs = stage.outputs;
  for (const ValueId input : backward.compute.inputs) {
    if (kept[input] && std::ranges::count(outputs, input) == 0) outputs.push_back(input);
  }
  return {extract_pass(whole, outputs, std::vector<bool>(kept.size()), 0, packing), std::move(backward)};
}

}  // namespace tightfit
