// Where state is kept and in what type, and which of it is trained.
#include <set>

#include "io/spill_file.h"
#include "learner/inference.h"
#include "plan/schedule.h"
#include "weight_changes.h"

namespace tightfit {
namespace {

struct Spilling : testing::Test {
  // The temporary folder is often tmpfs, and the build's seldom is.
  static Path on_a_disk() { return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "spill-test"; }

  void SetUp() override {
    if (refused([] { SpillFile::check(on_a_disk(), 0); }, "tmpfs")) GTEST_SKIP() << "the build is not on a disk";
  }
};

TEST_F(Spilling, ChangesNoBitAndLeavesNoFile) {
  for (const DType dtype : {DType::f32, DType::bf16}) {
    TinyRun run;
    run.options.state = run.options.compute = dtype;
    run.options.frozen_layers = dtype == DType::bf16 ? std::optional(0) : std::nullopt;
    run.options.recipe.micro_batch_tokens = 60;
    const Outcome resident = run.train(4);
    run.options.spill_folder = on_a_disk();
    EXPECT_TRUE(run.train(4) == resident);
    EXPECT_TRUE(is_empty(on_a_disk()));
  }
}

TEST_F(Spilling, NeedsNoMoreForMoreLayersThanTheirInputs) {
  TinyRun run;
  run.hidden = 96;
  run.options.spill_folder = on_a_disk();
  const auto least = [&](int layers) {
    run.layers = layers;
    return minimum_host_bytes(*run.backend, *run.folder().architecture, run.options);
  };
  EXPECT_LT(least(23) - least(3), 20 * (30 * 96 * sizeof(float) + 1024));
}

TEST_F(Spilling, UpdatesALargeWordTableInPieces) {
  TinyRun run;
  run.words = 500'000;
  for (auto& ids : run.ids) std::ranges::transform(ids, ids.begin(), [](int32_t id) { return id * 2500; });
  const Outcome resident = run.train(2);
  run.options.spill_folder = on_a_disk();
  expect_close(run.train(2), resident, 1e-6);

  const Plan plan = plan_learner(*run.backend, *run.folder().architecture, run.options);
  const size_t table = sizeof(float) * run.words * run.hidden;
  EXPECT_LT(plan.bytes(), 3 * table / 2);
}

TEST(FrozenWeights, StreamFromTheirSourceWhenMemoryIsShortAndChangeNoBit) {
  TinyRun run({30});
  run.hidden = 96;
  run.layers = 6;
  run.options.frozen_layers = 5;
  const Outcome resident = run.train(3);
  const auto plan = [&] { return plan_learner(*run.backend, *run.folder().architecture, run.options); };
  ASSERT_EQ(plan().recipe.streamed_blocks, 0);

  const size_t least = minimum_host_bytes(*run.backend, *run.folder().architecture, run.options);
  const size_t block = sizeof(float) * 8 * 96 * 96;
  for (const size_t memory : {least + 3 * block / 2, least}) {
    run.options.budget.host_memory = memory;
    EXPECT_GT(plan().recipe.streamed_blocks, 0);
    EXPECT_EQ(plan().recipe.reads_ahead, memory > least);
    EXPECT_TRUE(run.train(3) == resident);
  }
}

TEST(Packing, KeptFromBatchToBatchChangesNoBit) {
  TinyRun run;
  run.options.compute = DType::bf16;
  run.options.recipe.micro_batch_tokens = 40;
  const auto plan = [&] { return plan_learner(*run.backend, *run.folder().architecture, run.options); };
  const Plan roomy = plan();
  ASSERT_EQ(roomy.recipe.resident_stages, run.backend->traits().packs_in_products ? 0 : 5);
  const Outcome chosen = run.train(3);

  if (run.backend->traits().packs_in_products) {
    run.options.recipe.resident_stages = 5;
    ASSERT_EQ(plan().recipe.resident_stages, 5);
  } else {
    run.options.budget.host_memory = roomy.host_bytes() - 8192;
    ASSERT_LT(plan().recipe.resident_stages, 4);
  }
  ASSERT_EQ(plan().recipe.micro_batch_tokens, 40);
  EXPECT_TRUE(run.train(3) == chosen);
}

TEST(Packing, InsideProductsTakesNoRoomForAWeight) {
  TinyRun run({3, 2});
  if (!run.backend->traits().packs_in_products) GTEST_SKIP() << "this processor's products need packed weights";
  run.hidden = 768;
  run.options.compute = DType::bf16;
  run.options.frozen_layers = 1;
  run.options.recipe.micro_batch_tokens = 8;
  const Plan plan = plan_learner(*run.backend, *run.folder().architecture, run.options);
  const size_t square_weight_bytes = 768 * 768 * size_of(DType::bf16);
  EXPECT_LT(run.backend->least_footprint(plan.training).workspace_bytes, square_weight_bytes);
}

TEST(Packing, ThatEvaluationBorrowsFollowsEachUpdate) {
  TinyRun run;
  run.options.compute = DType::bf16;
  const auto logits_with = [&](size_t resident_stages) {
    run.options.precedent = Recipe{.micro_batch_tokens = 2048, .resident_stages = resident_stages};
    Learner learner(*run.backend, run.folder(), run.options);
    EXPECT_EQ(std::ranges::any_of(learner.plan().prediction.slots, &Slot::borrowed), resident_stages > 0);
    std::vector<float> logits(run.rows.size() * 3);
    for (int step = 0; step < 2; ++step) {
      learner.step(run.rows, step, 1e-2);
      learner.predict(run.rows, logits);
    }
    return logits;
  };
  EXPECT_EQ(logits_with(5), logits_with(0));
}

TEST(Bf16State, FollowsF32AndKeepsVectorsAndTheHeadInF32) {
  TinyRun run;
  const Outcome exact = run.train(10);
  const std::vector<float> exact_changes = changes(run, 10);
  run.options.state = DType::bf16;
  const Outcome rounded = run.train(10);
  expect_close(rounded, exact, 0.03);
  // A step is about as large as bf16's last bit, so the rounding's noise gives an error of 0.28. No update gives 1.
  EXPECT_TRUE(close(changes(run, 10), exact_changes, 0.35));
  EXPECT_TRUE(run.train(10) == rounded);

  for (const Parameter& parameter : model_of(*run.folder().architecture, run.options, true).parameters) {
    const bool stays = parameter.name.starts_with("classifier") || parameter.name.ends_with("bias") ||
                       parameter.name.ends_with("Norm.weight");
    EXPECT_EQ(parameter.type.dtype, stays ? DType::f32 : DType::bf16) << parameter.name;
    EXPECT_EQ(parameter.state, parameter.type.dtype);
  }
}

// Rounded to nearest, a sum of like terms stops growing at 256 of them.
TEST(Bf16State, GradientsOfManyMicroBatchesAddUp) {
  TinyRun run(std::vector(1200, 3));
  run.layers = 1;
  for (Example& row : run.rows) row = run.rows.front();
  run.options.recipe.micro_batch_tokens = 3;
  const double exact = run.gradients().norms.front();
  run.options.state = DType::bf16;
  EXPECT_NEAR(run.gradients().norms.front() / exact, 1, 0.02);
}

TEST(Bf16State, GradientsSummedOverDevicesAreRoundedByAnotherKeyThanTheUpdate) {
  TinyRun run;
  run.options.state = DType::bf16;
  const Model model =
      model_of(*run.folder().architecture, with_vocabulary(run.options, *run.folder().architecture, {}), true);
  const Program program = training_program(model, run.options.loss, {}, {.layout = {Sharding::replicated, 2}}, {});
  const Graph& summing = program.graphs[program.calls(Phase::update).front().graph];
  const auto rounding = std::ranges::find(summing.nodes, Op(op::RoundStochastically{}), &Node::op);
  ASSERT_NE(rounding, summing.nodes.end());
  EXPECT_EQ(std::ranges::count(summing.inputs, rounding->inputs[1]), 0);
}

TEST(Exports, OfALargeModelKeepTheSourcesTypeUnlessThatRoundsTheTrainingAway) {
  TinyRun run;
  Learner(*run.backend, run.folder(), run.options).save(run.scratch.path(), {}, DType::bf16);
  run.options.start = WeightInit::pretrained;
  for (const double rate : {1e-2, 1e-5}) {
    Learner learner(*run.backend, ModelFolder(run.scratch.path()), run.options);
    learner.step(run.rows, 0, rate);
    EXPECT_EQ(learner.export_dtype(), DType::f32);
    EXPECT_EQ(learner.export_dtype(1000), rate > 1e-3 ? DType::bf16 : DType::f32);
  }
}

TEST(Freezing, KeepsFrozenMatricesInTheComputeType) {
  TinyRun run;
  run.options.compute = DType::bf16;
  run.options.lora = {2, 4};
  for (const Parameter& parameter : model_of(*run.folder().architecture, run.options, true).parameters) {
    const bool is_matrix = parameter.shape.size() == 2 && parameter.name.find(".layer.") != std::string::npos;
    EXPECT_EQ(parameter.type.dtype, is_matrix && !parameter.trained ? DType::bf16 : DType::f32) << parameter.name;
  }
}

TEST(Freezing, LeavesTheOtherGradientsAsTheyWereAndTheFrozenWeightsAlone) {
  TinyRun run;
  std::set<int32_t> seen;
  for (size_t row = 0; row < 3; ++row) seen.insert(run.ids[row].begin(), run.ids[row].end());
  run.options.vocabulary.assign(seen.begin(), seen.end());
  run.options.optimizer = {.weight_decay = 20, .clip = 0};
  const Outcome untrained = run.train(0);
  const Outcome whole = run.train(1, StateKind::weight, 3);
  run.options.frozen_layers = 1;
  const Outcome frozen = run.train(1, StateKind::weight, 3);

  EXPECT_EQ(frozen.losses, whole.losses);
  EXPECT_LT(frozen.norms, whole.norms);
  const auto head = frozen.state.size() - 3 * run.hidden;
  for (size_t i = 0; i < frozen.state.size(); ++i)
    ASSERT_EQ(frozen.state[i], (i < head ? untrained : whole).state[i]) << i;
}

TEST(Freezing, SchedulesNoStateAndNoBackwardPassForFrozenLayers) {
  TinyRun run;
  run.options.frozen_layers = run.layers;
  const Model model = model_of(*run.folder().architecture, run.options, true);
  const Plan plan = plan_learner(*run.backend, *run.folder().architecture, run.options);
  // Each stage forward, the loss, and the head backward.
  EXPECT_EQ(plan.training.calls(Phase::batch).size(), model.stages.size() + 2);
  const size_t head_bytes = (run.hidden + 1) * (run.hidden + 3) * sizeof(float);
  EXPECT_EQ(plan.items[1].bytes, head_bytes);
  EXPECT_EQ(plan.items[2].bytes, 2 * head_bytes);
}

TEST(Budgets, EveryOneFromTheLeastIsKept) {
  TinyRun run(std::vector(16, 100));
  run.hidden = 96;
  run.layers = 8;
  const auto architecture = run.folder().architecture;
  const auto plan_for = [&](size_t memory) {
    run.options.budget.host_memory = memory;
    return plan_learner(*run.backend, *architecture, run.options);
  };
  const size_t least = minimum_host_bytes(*run.backend, *architecture, run.options);
  const size_t most = plan_for(SIZE_MAX).host_bytes();
  EXPECT_FALSE(plan_for(least - 1).fits);
  std::set<int64_t> sizes;
  bool mixes_policies = false;
  for (size_t memory = least; memory < most; memory += 1 + (memory - least) / 2 + 100000) {
    const Plan plan = plan_for(memory);
    EXPECT_TRUE(plan.fits);
    EXPECT_LE(plan.host_bytes(), memory);
    sizes.insert(plan.recipe.micro_batch_tokens);
    mixes_policies |= plan.recipe.recompute.front() != plan.recipe.recompute.back();
  }
  EXPECT_GT(sizes.size(), 4);
  EXPECT_TRUE(mixes_policies);
}

TEST(Budgets, AScorerStreamsTheWeightsThatDoNotFit) {
  TinyRun run;
  run.hidden = 192;
  run.layers = 12;
  Learner(*run.backend, run.folder(), run.options).save(run.scratch.path(), {});
  const ModelFolder saved(run.scratch.path());
  const size_t weight_bytes = file_size(saved.path / "model.safetensors");
  const size_t threads_bytes = run.backend->traits().own_host_bytes;
  std::vector<float> expected(run.rows.size() * 3);
  Inference(*run.backend, saved, {3}, DType::f32, 30).predict(run.rows, expected);

  Inference streaming(*run.backend, saved, {3}, DType::f32, 30, {.host_memory = threads_bytes + weight_bytes / 2});
  EXPECT_LE(streaming.planned_host_bytes(), threads_bytes + weight_bytes / 2);
  std::vector<float> logits(expected.size());
  for (int call = 0; call < 2; ++call) {
    streaming.predict(run.rows, logits);
    EXPECT_TRUE(close(logits, expected));
  }
  EXPECT_THROW(Inference(*run.backend, saved, {3}, DType::f32, 30, {.host_memory = threads_bytes}), DoesNotFit);
}

}  // namespace
}  // namespace tightfit
