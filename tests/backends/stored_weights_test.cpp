#include "backends/cpu/bf16/stored_weights.h"

#include <gtest/gtest.h>

namespace tightfit::cpu {
namespace {

// A product whose bf16 weight is widened and then packed, as a schedule leaves it.
struct WidenedProduct {
  Graph graph;
  ValueId x = graph.add_input(Type::per_token(DType::bf16, 8));
  ValueId stored = graph.add_input(Type::fixed(DType::bf16, 4, 8));
  ValueId wide = graph.apply(op::Cast{DType::f32}, {stored})[0];
  ValueId packed = graph.apply(op::Pack{DType::bf16, Layout::packed_for_forward}, {wide})[0];
  ValueId y = graph.apply(op::Linear{}, {x, packed})[0];
};

TEST(StoredWeights, AreReadWithNoCopyInTheArena) {
  WidenedProduct p;
  p.graph.outputs = {p.y};
  const Graph graph = reading_stored_weights(p.graph);
  ASSERT_EQ(graph.nodes.size(), 1);
  EXPECT_EQ(graph.nodes[0].inputs, (std::vector{p.x, p.stored}));
  EXPECT_EQ(graph.values[p.wide].plain_bytes({}) + graph.values[p.packed].plain_bytes({}), 0);
}

TEST(StoredWeights, AreStillConvertedForAnyOtherReader) {
  WidenedProduct p;
  p.graph.outputs = {p.y, p.graph.apply(op::Scale{2}, {p.wide})[0]};
  EXPECT_EQ(reading_stored_weights(p.graph).nodes.size(), 3);
  p.graph.outputs.push_back(p.packed);
  EXPECT_EQ(reading_stored_weights(p.graph).nodes.size(), 4);
}

}  // namespace
}  // namespace tightfit::cpu
