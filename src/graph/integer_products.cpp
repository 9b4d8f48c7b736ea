#include "graph/integer_products.h"

namespace tightfit {
namespace {

Graph with_integer_products(const Graph& old, DType precision) {
  return rewritten(old, input_types(old), [&](Graph& graph, const Node& node, std::vector<ValueId> inputs) {
    const bool packs = std::holds_alternative<op::Linear>(node.op) || std::holds_alternative<op::LinearAdd>(node.op);
    if (packs || std::holds_alternative<op::FourBitLinear>(node.op))
      inputs[0] = graph.apply(op::Quantise{precision, Layout::left_lines}, {inputs[0]})[0];
    if (packs) inputs[1] = graph.apply(op::Pack{precision, Layout::packed_for_forward}, {inputs[1]})[0];
    return graph.apply(node.op, std::move(inputs));
  });
}

}  // namespace

void quantise_products(Model& model, DType precision) {
  if (!is_quantised(precision)) return;
  for (size_t stage = 1; stage + 1 < model.stages.size(); ++stage)
    model.stages[stage].graph = with_integer_products(model.stages[stage].graph, precision);
}

}  // namespace tightfit
