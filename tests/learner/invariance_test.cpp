// With dropout on, how a step is carried out changes nothing but rounding.
#include <set>

#include "backends/reference/reference_backend.h"
#include "learner/inference.h"
#include "tiny_run.h"
#include "weighing.h"

namespace tightfit {
namespace {

TEST(Invariance, RecomputedEqualsStoredBitForBit) {
  for (const DType compute : {DType::f32, DType::bf16, DType::i16}) {
    TinyRun run;
    run.options.compute = compute;
    run.options.recipe.recompute = {Recompute::nothing};
    const Outcome stored = run.train(3);
    using enum Recompute;
    for (const std::vector<Recompute>& policies :
         {std::vector{cheap}, {everything}, {cheap, everything, nothing, cheap}}) {
      run.options.recipe.recompute = policies;
      EXPECT_TRUE(run.train(3) == stored);
    }
  }
}

TEST(Invariance, TheSeedDecidesTheRun) {
  TinyRun run;
  const Outcome first = run.train(2);
  EXPECT_TRUE(run.train(2) == first);
  run.options.seed = 1;
  EXPECT_NE(run.train(2).losses, first.losses);
}

TEST(Invariance, DropoutDiffersByStepAndRowNumberOnly) {
  TinyRun run;
  Learner learner(*run.backend, run.folder(), run.options);
  const auto loss_at = [&](int64_t step) { return learner.step(run.rows, step, 0).loss; };
  const double loss = loss_at(0);
  EXPECT_GT(std::abs(loss_at(1) - loss), 1e-3);
  std::ranges::reverse(run.rows);
  EXPECT_NEAR(loss_at(0), loss, 1e-6);
  run.rows[0].number = 99;
  EXPECT_GT(std::abs(loss_at(0) - loss), 1e-4);
}

TEST(Invariance, MicroBatchesDoNotScaleTheGradient) {
  for (const LossKind loss : kAllLosses) {
    for (const Weighing weighing : weighings_for(loss)) {
      TinyRun run({4, 4, 4, 4, 4, 10, 10, 12});
      run.options.loss = loss;
      weigh(run, weighing);
      const Outcome whole = run.gradients();
      // These cut the rows [7, 1], [5, 2, 1] and [3, 2, 1, 1, 1].
      for (const int tokens : {40, 20, 12}) {
        run.options.recipe.micro_batch_tokens = tokens;
        expect_close(run.gradients(), whole);
      }
    }
  }
}

TEST(Invariance, ATightPlanTrainsAsALooseOne) {
  TinyRun run;
  const Outcome loose = run.train(5);
  run.options.recipe = {.micro_batch_tokens = 30, .recompute = {Recompute::everything}};
  expect_close(run.train(5), loose);
}

TEST(Invariance, ThreadsChangeOnlyRounding) {
  TinyRun run({200, 150, 90, 3});
  run.hidden = 96;
  const Outcome one = run.gradients();
  run.backend = make_cpu_backend({.threads = 5, .poison_dead_memory = true});
  expect_close(run.gradients(), one);
}

TEST(Invariance, TheCpuTrainsAsTheReferenceDoes) {
  for (const Pooling pooling : {Pooling::first, Pooling::mean, Pooling::last, Pooling::attention}) {
    TinyRun run;
    run.options.pooling = pooling;
    const Outcome cpu = run.train(3);
    run.backend = make_reference_backend();
    expect_close(cpu, run.train(3));
  }
}

TEST(Invariance, Bf16FollowsF32) {
  for (const Pooling pooling : {Pooling::first, Pooling::mean, Pooling::last, Pooling::attention}) {
    TinyRun run;
    run.options.pooling = pooling;
    const Outcome exact = run.gradients();
    run.options.compute = DType::bf16;
    const Outcome rounded = run.gradients();
    expect_close(rounded, exact, 0.03);
    EXPECT_NE(rounded.state, exact.state);
  }
}

TEST(Invariance, ACompactVocabularyTrainsAsTheWholeOne) {
  TinyRun run;
  run.options.optimizer.weight_decay = 20;
  run.options.layer_decay = 0.8;
  const Outcome whole = run.train(5, StateKind::weight, 3);

  // The rows that are only predicted have words that training never saw.
  std::set<int32_t> seen;
  for (size_t row = 0; row < 3; ++row) seen.insert(run.ids[row].begin(), run.ids[row].end());
  run.options.vocabulary.assign(seen.begin(), seen.end());
  expect_close(run.train(5, StateKind::weight, 3), whole);
  EXPECT_THROW(run.train(1), Error);
}

TEST(Invariance, ARowsPredictionDoesNotDependOnItsNeighbours) {
  for (const Pooling pooling : {Pooling::first, Pooling::mean, Pooling::last, Pooling::attention}) {
    for (const DType compute : {DType::f32, DType::bf16}) {
      TinyRun run;
      run.options.pooling = pooling;
      run.options.compute = compute;
      Learner learner(*run.backend, run.folder(), run.options);
      std::vector<float> packed(run.rows.size() * 3);
      learner.predict(run.rows, packed);

      const ScratchFolder saved;
      learner.save(saved.path(), {});
      Inference scorer(*run.backend, ModelFolder(saved.path()), {3}, compute, 30);
      std::vector<float> alone(packed.size());
      for (size_t row = 0; row < run.rows.size(); ++row) {
        scorer.predict(std::span(run.rows).subspan(row, 1), std::span(alone).subspan(3 * row, 3));
      }
      EXPECT_TRUE(close(alone, packed, compute == DType::f32 ? 1e-5 : 0x1p-7));
    }
  }
}

TEST(Batches, AShortOneAndAWeightlessOneAreFiniteAndAsInTheReference) {
  for (const LossKind loss : kAllLosses) {
    for (const Weighing weighing : weighings_for(loss)) {
      TinyRun run(std::vector(17, 3));
      run.layers = 1;
      run.options.loss = loss;
      weigh(run, weighing);
      const Outcome cpu = short_and_weightless_steps(run);
      run.backend = make_reference_backend();
      expect_close(cpu, short_and_weightless_steps(run));
    }
  }
}

TEST(Batches, OneOfWeightlessRowsIsFiniteAndHasNoGradient) {
  TinyRun run;
  for (Example& row : run.rows) row.weight = 0;
  const Outcome outcome = run.train(2);
  EXPECT_EQ(outcome.losses, std::vector(2, 0.0F));
  EXPECT_EQ(outcome.norms, std::vector(2, 0.0F));
  EXPECT_TRUE(std::ranges::all_of(outcome.logits, [](float logit) { return std::isfinite(logit); }));
}

}  // namespace
}  // namespace tightfit
