#include <gtest/gtest.h>

#include "graph/fragment.h"
#include "tightfit/errors.h"

namespace tightfit {
namespace {

const Type kHidden = Type::per_token(DType::f32, 8);

TEST(Graph, ATypeErrorNamesTheOpAndTheTypes) {
  Graph graph;
  const std::vector inputs = {graph.add_input(kHidden), graph.add_input(Type::fixed(DType::f32, 4, 7))};
  try {
    graph.apply(op::Linear{}, inputs);
    FAIL() << "the mismatch was accepted";
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "linear needs input 0 to be f32[tokens, 7], and was given f32[tokens, 8] f32[4, 7].");
  }
}

TEST(Graph, TheVerifierFindsBrokenGraphs) {
  Graph good;
  const ValueId x = good.add_input(kHidden);
  good.outputs = good.apply(op::Add{}, {x, good.apply(op::Activate{Activation::relu}, {x})[0]});
  verify(good);

  Graph reordered = good;
  std::swap(reordered.nodes[0], reordered.nodes[1]);
  EXPECT_THROW(verify(reordered), Error);
  Graph mistyped = good;
  mistyped.values.back().width = 9;
  EXPECT_THROW(verify(mistyped), Error);
  Graph passthrough = good;
  passthrough.outputs = {x};
  EXPECT_THROW(verify(passthrough), Error);
}

TEST(Fragments, EachPolicyKeepsLessThanTheOneBefore) {
  Graph stage;
  ValueId x = stage.add_input(kHidden);
  for (int layer = 0; layer < 2; ++layer) {
    x = stage.apply(op::Linear{}, {x, stage.add_input(Type::fixed(DType::f32, 8, 8))})[0];
    x = stage.apply(op::Activate{Activation::gelu}, {x})[0];
  }
  stage.outputs = {x};
  const Derivative derivative = differentiate(stage, std::vector{Wanted::fresh, Wanted::added, Wanted::added});
  const auto kept = [&](Recompute policy) {
    return training_passes(stage, derivative, policy, Packing::each_batch).forward.compute.outputs.size() - 1;
  };
  EXPECT_EQ(kept(Recompute::nothing), 3);
  EXPECT_EQ(kept(Recompute::cheap), 2);
  EXPECT_EQ(kept(Recompute::everything), 0);
}

TEST(Fragments, AFrozenWeightCostsNoBackwardMatmul) {
  Graph stage;
  stage.outputs = stage.apply(op::Linear{}, {stage.add_input(kHidden), stage.add_input(Type::fixed(DType::f32, 8, 8))});
  const Derivative derivative = differentiate(stage, std::vector{Wanted::fresh, Wanted::none});
  const Graph backward =
      training_passes(stage, derivative, Recompute::nothing, Packing::each_batch).backward.compute.graph;
  ASSERT_EQ(backward.nodes.size(), 1);
  EXPECT_EQ(backward.nodes[0].name(), "linear_input_grad");
}

}  // namespace
}  // namespace tightfit
