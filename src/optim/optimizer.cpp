#include "optim/optimizer.h"

#include "base/error.h"
#include "graph/lora.h"

namespace tightfit {

const Optimizer& optimizer_named(std::string_view key) {
  for (const Optimizer* optimizer : {&adamw(), &lamb()}) {
    if (optimizer->key == key) return *optimizer;
  }
  fail("--optimizer: {} is not implemented.", key);
}

Graph squared_norm_graph(std::span<const Parameter> parameters) {
  Graph graph;
  ValueId total = graph.add_input(Type::fixed(DType::f32, 1, 1));
  for (const Parameter& parameter : parameters) {
    total = graph.apply(op::SquaredNorm{}, {graph.add_input(parameter.state_type()), total})[0];
  }
  graph.outputs = {total};
  return graph;
}

StepInputs::StepInputs(Graph& graph, const Optimizer& optimizer, const Type& rates)
    : graph_(&graph), state_(trained_state(optimizer.state)) {
  const ValueId table = graph.add_input(rates);
  stage_rates_ = graph.apply(op::Gather{}, {table, graph.add_input(kRatesLineType)})[0];
  lora_b_rates_ = graph.apply(op::Gather{}, {table, graph.add_input(kRatesLineType)})[0];
  head_rates_ = graph.apply(op::Gather{}, {table, graph.add_input(kRatesLineType)})[0];
  squared_norm_ = graph.add_input(Type::fixed(DType::f32, 1, 1));
}

std::vector<ValueId> StepInputs::add(const Parameter& parameter) {
  std::vector<ValueId> operands;
  operands.reserve(state_.size() + 2);
  for (const StateKind kind : state_)
    operands.push_back(graph_->add_input(kind == StateKind::weight ? parameter.type : parameter.state_type()));
  operands.push_back(parameter.in_head()                ? head_rates_
                     : parameter.name.ends_with(kLoraB) ? lora_b_rates_
                                                        : stage_rates_);
  operands.push_back(squared_norm_);
  return operands;
}

}  // namespace tightfit
