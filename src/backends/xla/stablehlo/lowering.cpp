#include "backends/xla/stablehlo/lowering.h"

#include <algorithm>

#include "backends/xla/stablehlo/ops.h"

namespace tightfit::stablehlo {
namespace {

TensorType type_of(const Type& type, Extents extents) {
  return {element_of(type.dtype), {type.height(extents), type.width}};
}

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

}  // namespace

std::string lower(const Graph& graph, const Setting& setting) {
  Function function(setting.widens_products);
  Tensors values(graph.values.size());
  const auto values_of = [&](const std::vector<ValueId>& ids) {
    Tensors tensors(ids.size());
    std::ranges::transform(ids, tensors.begin(), [&](ValueId id) { return values[id]; });
    return tensors;
  };
  for (size_t input = 0; input < graph.inputs.size(); ++input) {
    const auto donation = std::ranges::find(graph.donations, input, &Update::input);
    values[graph.inputs[input]] =
        function.argument(type_of(graph.values[graph.inputs[input]], setting.extents),
                          donation == graph.donations.end() ? -1 : static_cast<int64_t>(donation->output));
  }

  for (const Node& node : graph.nodes) {
    function.comment(node.name());
    Operands x{&function, values_of(node.inputs), {}, graph.values[node.outputs[0]].extent, setting};
    for (const ValueId output : node.outputs) x.out.push_back(type_of(graph.values[output], setting.extents));
    if (std::holds_alternative<op::AllGather>(node.op)) {
      x.out[0].element = travels_as(graph, node.outputs[0]);
      x.in[0] = convert(x.in[0], x.out[0].element);
    }
    const Tensors results = std::visit([&](const auto& op) { return lower(op, x); }, node.op);
    for (size_t i = 0; i < results.size(); ++i) values[node.outputs[i]] = convert(results[i], x.out[i].element);
  }
  return function.finish(values_of(graph.outputs), setting.devices);
}

}  // namespace tightfit::stablehlo
