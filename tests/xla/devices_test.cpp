// With dropout on, the number of devices and the layout change nothing but rounding.
#include <set>

#include "learner/inference.h"
#include "weighing.h"
#include "xla_run.h"

namespace tightfit {
namespace {

class Layouts : public testing::TestWithParam<std::tuple<int, Sharding>> {};

TEST_P(Layouts, TrainAndPredictAsTheCpuDoes) {
  TinyRun run(kFiveLines);
  run.layers = 2;
  const Outcome cpu = run.train(10);
  use_xla(run, std::get<int>(GetParam()));
  run.options.budget.layout = std::get<Sharding>(GetParam());
  const Outcome xla = run.train(10);
  expect_close(xla, cpu, 1e-4);
  for (size_t step = 0; step < cpu.losses.size(); ++step) EXPECT_NEAR(xla.losses[step], cpu.losses[step], 1e-4);
  for (size_t i = 0; i < cpu.logits.size(); ++i) EXPECT_NEAR(xla.logits[i], cpu.logits[i], 1e-4);
}

INSTANTIATE_TEST_SUITE_P(Devices, Layouts,
                         testing::Combine(testing::Values(1, 3, 8),
                                          testing::Values(Sharding::replicated, Sharding::optimizer, Sharding::full)));

struct Cut {
  int devices;
  Sharding layout;
  std::vector<int> lengths;
  int micro_batch_tokens;
};

TEST(Devices, SharesAndMicroBatchesDoNotScaleTheGradient) {
  const std::vector<int> uneven = {12, 12, 12, 12, 12, 30, 30, 60};
  const std::vector<Cut> cuts = {{1, Sharding::replicated, std::vector(8, 8), 64},   // [8]
                                 {1, Sharding::replicated, std::vector(8, 16), 64},  // [4, 4]
                                 {1, Sharding::replicated, uneven, 64},              // [1, 2, 5]
                                 {3, Sharding::replicated, uneven, 64},              // those three, side by side
                                 {3, Sharding::replicated, std::vector(8, 40), 64},  // [3, 3, 2], a row a device
                                 {3, Sharding::full, std::vector(8, 40), 64}};
  for (const Cut& cut : cuts) {
    const std::shared_ptr<Backend> devices = xla_cpu(cut.devices, compile_cache());
    for (const LossKind loss : kAllLosses) {
      for (const Weighing weighing : weighings_for(loss)) {
        TinyRun run(cut.lengths);
        run.layers = 1;
        run.options.loss = loss;
        weigh(run, weighing);
        const Outcome whole = run.gradients();
        run.backend = devices;
        run.options.recipe.micro_batch_tokens = cut.micro_batch_tokens;
        run.options.budget.layout = cut.layout;
        expect_close(run.gradients(), whole);
      }
    }
  }
}

TEST(Devices, AShortBatchAndAWeightlessOneAreFiniteAndAsOnOne) {
  const std::shared_ptr<Backend> eight = xla_cpu(8, compile_cache());
  for (const LossKind loss : kAllLosses) {
    for (const Weighing weighing : weighings_for(loss)) {
      TinyRun run(kFiveLines);
      run.layers = 1;
      run.options.loss = loss;
      weigh(run, weighing);
      const Outcome one = short_and_weightless_steps(run);
      run.backend = eight;
      expect_close(short_and_weightless_steps(run), one);
    }
  }
}

TEST(Devices, OtherHeadsAndEachGroupsRateAreAsOnTheCpu) {
  for (const auto& [pooling, layout] :
       {std::pair(Pooling::attention, Sharding::full), std::pair(Pooling::last, Sharding::optimizer)}) {
    TinyRun run(kFiveLines);
    run.layers = 2;
    run.options.pooling = pooling;
    run.options.head = {Head::Kind::mlp, 7};
    run.options.layer_decay = 0.5;
    run.options.head_rate = 1e-2;
    const Outcome cpu = run.train(3);
    use_xla(run, 3);
    run.options.budget.layout = layout;
    expect_close(run.train(3), cpu);
  }
}

TEST(Devices, MeanPoolingAndUnseenWordsWorkInEveryProgram) {
  TinyRun run(kFiveLines);
  run.layers = 1;
  run.options.pooling = Pooling::mean;
  std::set<int32_t> seen;
  for (size_t row = 0; row < 6; ++row) seen.insert(run.ids[row].begin(), run.ids[row].end());
  run.options.vocabulary.assign(seen.begin(), seen.end());
  const Outcome cpu = run.train(3, StateKind::weight, 6);
  use_xla(run, 3);
  run.options.budget.layout = Sharding::full;
  expect_close(run.train(3, StateKind::weight, 6), cpu);
}

TEST(Devices, ASavedModelScoresEachRowOnce) {
  TinyRun run(kFiveLines);
  run.layers = 1;
  Learner learner(*run.backend, run.folder(), run.options);
  std::vector<float> expected(run.rows.size() * 3);
  learner.predict(run.rows, expected);
  const ScratchFolder saved;
  learner.save(saved.path(), {});

  // Enough rows for several micro-batches.
  std::vector<Example> rows;
  std::vector<float> repeated;
  for (int copy = 0; copy < 50; ++copy) {
    rows.insert(rows.end(), run.rows.begin(), run.rows.end());
    repeated.insert(repeated.end(), expected.begin(), expected.end());
  }
  const auto devices = xla_cpu(3, compile_cache());
  for (const DType compute : {DType::f32, DType::bf16}) {
    std::vector<float> logits(repeated.size());
    Inference(*devices, ModelFolder(saved.path()), {3}, compute, 60).predict(rows, logits);
    EXPECT_TRUE(close(logits, repeated, compute == DType::f32 ? 1e-5 : 0.03));
  }
}

TEST(Devices, TheSmallestPlanTrainsAsTheFastest) {
  TinyRun run(kFiveLines);
  run.layers = 2;
  use_xla(run, 3);
  const Outcome loose = run.train(5);

  run.options.budget.device_memory = 1;
  EXPECT_THROW(run.train(1), DoesNotFit);
  const Plan smallest = plan_learner(*run.backend, *run.folder().architecture, run.options);
  EXPECT_EQ(smallest.recipe.layout.sharding, Sharding::full);
  EXPECT_EQ(smallest.recipe.recompute, std::vector{Recompute::everything});
  EXPECT_EQ(smallest.training_batches.limit.tokens, 64);

  run.options.budget.device_memory = smallest.bytes();
  run.options.budget.layout = Sharding::full;
  run.options.recipe = {smallest.recipe.micro_batch_tokens, smallest.recipe.recompute};
  expect_close(run.train(5), loose);
}

TEST(Compilations, NoBatchOrRateOrSeedAddsAny) {
  TinyRun run(kFiveLines);
  run.layers = 2;
  use_xla(run, 3);
  Learner(*run.backend, run.folder(), run.options).load();
  const int64_t planned = run.backend->compilations();
  for (run.options.seed = 0; run.options.seed < 3; ++run.options.seed) {
    Learner learner(*run.backend, run.folder(), run.options);
    for (size_t rows = 1; rows <= run.rows.size(); ++rows) {
      const auto some = std::span(run.rows).last(rows);
      learner.step(some, static_cast<int64_t>(rows), 1e-4 * static_cast<double>(rows));
      std::vector<float> logits(rows * 3);
      learner.predict(some, logits);
    }
  }
  EXPECT_EQ(run.backend->compilations(), planned);
}

}  // namespace
}  // namespace tightfit
