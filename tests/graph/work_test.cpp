#include "graph/work.h"

#include <gtest/gtest.h>

namespace tightfit {
namespace {

TEST(Work, AQueryIsPairedOnlyWithTheKeysThatItSees) {
  EXPECT_EQ(visible_pairs({}, 5, 5), 25);
  EXPECT_EQ(visible_pairs({.window = 2}, 5, 5), 2 + 3 + 3 + 3 + 2);
  EXPECT_EQ(visible_pairs({.causal = true}, 5, 5), 1 + 2 + 3 + 4 + 5);
  EXPECT_EQ(visible_pairs({.causal = true, .window = 3}, 5, 5), 1 + 2 + 3 + 3 + 3);
  EXPECT_EQ(visible_pairs({.causal = true}, 1, 5), 5);
}

TEST(Work, AGatherReadsOnlyItsLinesOfTheTable) {
  Graph graph;
  graph.apply(op::Gather{},
              {graph.add_input(Type::fixed(DType::f32, 1000, 8)), graph.add_input(Type::per_token(DType::i32, 1))});
  EXPECT_EQ(work_of(graph, {.tokens = 10}).bytes, 2 * 10 * 8 * 4);
}

}  // namespace
}  // namespace tightfit
