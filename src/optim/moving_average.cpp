#include "optim/moving_average.h"

#include <algorithm>

#include "optim/optimizer.h"

namespace tightfit {

double average_share(double decay, int64_t step) {
  const auto updates = static_cast<double>(step + 1);
  return 1 - std::min(decay, (1 + updates) / (10 + updates));
}

Graph moving_average_graph(const Type& rates, std::span<const Type> weights) {
  Graph graph;
  const ValueId table = graph.add_input(rates);
  const ValueId own_rates = graph.apply(op::Gather{}, {table, graph.add_input(kRatesLineType)})[0];
  const ValueId squared_norm = graph.add_input(Type::fixed(DType::f32, 1, 1));
  const ValueId key = graph.add_input(kKeyType);
  for (const Type& type : weights) {
    const ValueId average = graph.add_input(type);
    graph.outputs.push_back(
        graph.apply(op::MovingAverage{}, {average, graph.add_input(type), own_rates, squared_norm, key})[0]);
  }
  return graph;
}

}  // namespace tightfit
