// Whole models whose blocks multiply in int16 or int8.
#include "learner/inference.h"
#include "tiny_run.h"

namespace tightfit {
namespace {

size_t planned_weights(const Learner& learner) {
  return std::ranges::find(learner.plan().items, "weights", &MemoryItem::name)->bytes;
}

size_t packs_in(const Program& program, Phase phase) {
  size_t count = 0;
  for (const Call& call : program.calls(phase))
    count += std::ranges::count(program.graphs[call.graph].nodes, op::Pack::name, &Node::name);
  return count;
}

TEST(Int16, GradientsAreFarCloserToF32ThanThoseOfBf16) {
  for (const Lora& lora : {Lora{}, Lora{4, 8}}) {
    TinyRun run({200, 150, 90, 3, 250, 180});
    run.options.lora = lora;
    const auto gradients_in = [&](DType precision) {
      run.options.compute = precision;
      Learner learner(*run.backend, run.folder(), run.options);
      // An adapter's first factor has no gradient until the second has moved.
      learner.step(run.rows, 0, 1e-5);
      return learner.step(run.rows, 1, 0).gradient_norm;
    };
    const double exact = gradients_in(DType::f32);
    EXPECT_NEAR(gradients_in(DType::i16), exact, 1e-3 * exact);
    EXPECT_NE(gradients_in(DType::i16), exact);
  }
  TinyRun run({200, 150, 90, 3, 250, 180});
  const Outcome exact = run.gradients();
  run.options.compute = DType::i16;
  expect_close(run.gradients(), exact, 1e-3);
  run.options.compute = DType::bf16;
  EXPECT_FALSE(close(run.gradients().state, exact.state, 4e-3));
}

TEST(Int16, EachOperandIsQuantisedOnceForAllItsProducts) {
  TinyRun run;
  run.options.compute = DType::i16;
  run.options.pooling = Pooling::mean;
  const Learner learner(*run.backend, run.folder(), run.options);
  const Program& program = learner.plan().training;
  std::map<Layout, int> counts;
  for (const Call& call : program.calls(Phase::batch)) {
    const Graph& graph = program.graphs[call.graph];
    for (const Node& node : graph.nodes) ++counts[graph.values[node.outputs[0]].layout];
  }
  // A block has six weights and so six gradients, but only four inputs.
  EXPECT_EQ(counts[Layout::packed_for_forward], 6 * run.layers);
  EXPECT_EQ(counts[Layout::packed_for_backward], 6 * run.layers);
  EXPECT_EQ(counts[Layout::left_lines], (4 + 6) * run.layers);
  EXPECT_EQ(counts[Layout::left_columns], 6 * run.layers);
  EXPECT_EQ(counts[Layout::right_columns], 4 * run.layers);
}

TEST(Int16, FrozenWeightsAreQuantisedOnceARunAndTakeTheRoomOfTheirF32) {
  TinyRun run;
  run.hidden = 384;
  run.options.lora = {4, 8};
  const size_t in_f32 = planned_weights(Learner(*run.backend, run.folder(), run.options));
  run.options.compute = DType::i16;
  for (const Recompute policy : {Recompute::cheap, Recompute::everything}) {
    run.options.recipe.recompute = {policy};
    const Learner learner(*run.backend, run.folder(), run.options);
    const Plan& plan = learner.plan();
    // The first block's input needs no gradient.
    EXPECT_EQ(packs_in(plan.training, Phase::load), 12 * run.layers - 3);
    EXPECT_EQ(packs_in(plan.training, Phase::batch), 0);
    for (const Phase phase : {Phase::load, Phase::setup, Phase::batch}) EXPECT_EQ(packs_in(plan.prediction, phase), 0);
    // The scales, the padding and the copies of the adapters add a little.
    EXPECT_LT(planned_weights(learner), in_f32 + in_f32 / 20);
  }
}

// Evaluation reads what training keeps packed, so that must follow each update and each new fold.
TEST(Int16, KeptWeightsGiveTheBitsOfStreamedOnes) {
  TinyRun source;
  const ScratchFolder other;
  source.options.seed = 3;
  Learner(*source.backend, source.folder(), source.options).save(other.path(), {});

  TinyRun run;
  run.options.compute = DType::i16;
  run.options.lora = {4, 8};
  run.options.start = WeightInit::pretrained;
  const ScratchFolder first;
  Learner(*run.backend, run.folder(), TinyRun().options).save(first.path(), {});
  const auto logits_of = [&](const ScratchFolder& start, size_t streamed_blocks) {
    run.options.precedent = Recipe{.micro_batch_tokens = 2048, .streamed_blocks = streamed_blocks};
    Learner learner(*run.backend, ModelFolder(start.path()), run.options);
    EXPECT_EQ(packs_in(learner.plan().training, Phase::load) == 0, streamed_blocks > 0);
    learner.step(run.rows, 0, 1e-2);
    learner.restart(ModelFolder(other.path()), {});
    for (int step = 0; step < 2; ++step) learner.step(run.rows, step, 1e-2);
    std::vector<float> logits(run.rows.size() * 3);
    learner.predict(run.rows, logits);
    return logits;
  };
  EXPECT_EQ(logits_of(first, 0), logits_of(other, run.layers));
}

TEST(Integers, ARowsVectorIsTheSameBitForBitInAnyBatch) {
  TinyRun run;
  const ScratchFolder saved;
  Learner(*run.backend, run.folder(), run.options).save(saved.path(), {});
  const ModelFolder folder(saved.path());
  const auto vectors_in = [&](DType precision, size_t rows_at_once) {
    Inference model(*run.backend, folder,
                    {.outputs = run.hidden, .embedding = Embedding{.pooling = Pooling::mean, .width = run.hidden}},
                    precision, 30);
    std::vector<float> vectors(run.rows.size() * run.hidden);
    for (size_t row = 0; row < run.rows.size(); row += rows_at_once)
      model.predict(std::span(run.rows).subspan(row, rows_at_once),
                    std::span(vectors).subspan(row * run.hidden, rows_at_once * run.hidden));
    return vectors;
  };
  for (const auto& [precision, tolerance] : {std::pair{DType::i16, 3e-4}, {DType::i8, 0.05}}) {
    const std::vector<float> together = vectors_in(precision, run.rows.size());
    EXPECT_EQ(vectors_in(precision, 1), together);
    EXPECT_TRUE(close(together, vectors_in(DType::f32, 1), tolerance));
    EXPECT_FALSE(close(together, vectors_in(DType::f32, 1), tolerance / 100));
  }
}

}  // namespace
}  // namespace tightfit
