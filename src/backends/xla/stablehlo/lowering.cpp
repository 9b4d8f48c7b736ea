#include "backends/xla/stablehlo/lowering.h"

#include <algorithm>
#include <map>
#include <optional>

#include "backends/xla/stablehlo/node_chains.h"
#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {
namespace {

// A weight that is gathered only to be packed is cast first, which halves the bytes that travel.
Element travels_as(const Graph& graph, ValueId gathered) {
  const Element stored = element_of(graph.values[gathered].dtype);
  std::optional<Element> packed;
  for (const Node& node : graph.nodes) {
    if (std::ranges::count(node.inputs, gathered) == 0) continue;
    const auto* pack = std::get_if<op::Pack>(&node.op);
    if (pack == nullptr) return stored;
    packed = element_of(pack->to);
  }
  return std::ranges::count(graph.outputs, gathered) > 0 ? stored : packed.value_or(stored);
}

const Chain* chain_with(const std::vector<Chain>& chains, const auto& matches) {
  const auto found =
      std::ranges::find_if(chains, [&](const Chain& chain) { return std::ranges::any_of(chain, matches); });
  return found == chains.end() ? nullptr : &*found;
}

// Lowers the nodes in their order, except that a chain first lowers whatever any of its nodes reads.
class Lowering {
 public:
  Lowering(const Graph& graph, const Setting& setting)
      : graph_(&graph),
        setting_(setting),
        function_(setting.products),
        values_(graph.values.size()),
        norms_(chains_of_squared_norms(graph)) {
    if (setting.products != Products::fused) gradients_ = chains_of_input_gradients(graph);
  }

  std::string run() {
    for (size_t input = 0; input < graph_->inputs.size(); ++input) {
      const auto donation = std::ranges::find(graph_->donations, input, &Update::input);
      values_[graph_->inputs[input]] =
          function_.argument(type_of(graph_->inputs[input]),
                             donation == graph_->donations.end() ? -1 : static_cast<int64_t>(donation->output));
    }
    for (const Node& node : graph_->nodes) add(node);
    return function_.finish(values_of(graph_->outputs), setting_.devices);
  }

 private:
  TensorType type_of(ValueId value) const {
    const Type& type = graph_->values[value];
    return {element_of(type.dtype), {type.height(setting_.extents), type.width}};
  }

  Tensor value_of(ValueId value) {
    if (values_[value].name.empty())
      add(*std::ranges::find_if(graph_->nodes,
                                [&](const Node& node) { return std::ranges::count(node.outputs, value) > 0; }));
    return column_sums_.kept(values_[value]);
  }

  Tensors values_of(const std::vector<ValueId>& values) {
    Tensors tensors(values.size());
    std::ranges::transform(values, tensors.begin(), [&](ValueId value) { return value_of(value); });
    return tensors;
  }

  Tensors inputs_of(const Chain& chain, size_t input) {
    Tensors tensors(chain.size());
    std::ranges::transform(chain, tensors.begin(), [&](const Node* node) { return value_of(node->inputs[input]); });
    return tensors;
  }

  void add(const Node& node) {
    if (!values_[node.outputs[0]].name.empty()) return;
    Operands x{&function_, values_of(node.inputs), {}, graph_->values[node.outputs[0]].extent, setting_, &column_sums_};
    for (const ValueId output : node.outputs) x.out.push_back(type_of(output));
    function_.comment(node.name());
    if (std::holds_alternative<op::AllGather>(node.op)) {
      x.out[0].element = travels_as(*graph_, node.outputs[0]);
      x.in[0] = convert(x.in[0], x.out[0].element);
    }
    const std::optional<Tensor> shared = with_its_chain(node, x);
    const Tensors results =
        shared ? Tensors{*shared} : std::visit([&](const auto& op) { return lower(op, x); }, node.op);
    for (size_t i = 0; i < results.size(); ++i) values_[node.outputs[i]] = convert(results[i], x.out[i].element);
  }

  // Nothing for a node that is lowered by itself.
  std::optional<Tensor> with_its_chain(const Node& node, const Operands& x) {
    const auto is_own = [&](const Node* other) { return other == &node; };
    if (const Chain* chain = chain_with(norms_, is_own))
      return is_own(chain->back()) ? plus_squares(x.in[1], inputs_of(*chain, 0)) : x.in[1];
    if (const Chain* chain = chain_with(gradients_, is_own)) {
      Tensor total = x.in.size() == 3 ? x.in[2] : filled(function_, x.out[0], 0);
      if (!is_own(chain->back())) return total;
      return widened(total) + narrow_dot({joined_gradients(*chain), 1}, {concatenate(inputs_of(*chain, 1), 0), 0});
    }

    // Those layers' other gradients read the joined tensor too, so that its parts need never be in memory.
    const bool is_of_bias = std::holds_alternative<op::BiasGrad>(node.op);
    if (!is_of_bias && !std::holds_alternative<op::LinearWeightGrad>(node.op)) return std::nullopt;
    const auto shares_dy = [&](const Node* other) { return other->inputs[0] == node.inputs[0]; };
    const Chain* chain = chain_with(gradients_, shares_dy);
    if (chain == nullptr) return std::nullopt;
    int64_t first = 0;
    for (auto other = chain->begin(); !shares_dy(*other); ++other) first += graph_->values[(*other)->inputs[0]].width;
    const Tensor dy = joined_gradients(*chain);
    if (is_of_bias) return column_sums_.add(x.in[1], widened(dy), first);
    // The compiler takes equal products once.
    return x.in[2] + slice(for_slicing(dot({dy, 0}, {x.in[1], 0})), 0, first, x.in[2].dims[0]);
  }

  Tensor joined_gradients(const Chain& chain) {
    if (!joined_.contains(&chain)) joined_.emplace(&chain, concatenate(inputs_of(chain, 0), 1));
    return joined_.at(&chain);
  }

  const Graph* graph_;
  Setting setting_;
  Function function_;
  ColumnSums column_sums_;
  Tensors values_;  // nameless until they are lowered
  std::vector<Chain> norms_;
  std::vector<Chain> gradients_;
  std::map<const Chain*, Tensor> joined_;
};

}  // namespace

std::string lower(const Graph& graph, const Setting& setting) { return Lowering(graph, setting).run(); }

}  // namespace tightfit::stablehlo
