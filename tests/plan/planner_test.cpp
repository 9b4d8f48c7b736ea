#include "learner/inference.h"
#include "scripted_devices.h"
#include "tiny_run.h"

namespace tightfit {
namespace {

bool mentions(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

struct Planner : testing::Test {
  Planner() {
    run.hidden = 384;
    run.layers = 6;
    run.options.workload.prediction_tokens = 1;
    run.backend = scripted_backend(8, record);
  }

  Plan plan_for(std::optional<size_t> memory) {
    run.options.budget.device_memory = memory;
    return plan_learner(*run.backend, *run.folder().architecture, run.options);
  }

  ScriptedDevices::Record record;
  TinyRun run{std::vector(128, 128)};
};

TEST_F(Planner, GivesUpSpeedInOrderAsMemoryShrinks) {
  std::vector<Plan> plans = {plan_for(std::nullopt)};
  while (plans.back().fits) {
    const size_t memory = plans.back().bytes() - 1;
    plans.push_back(plan_for(memory));
    EXPECT_EQ(plans.back().fits, plans.back().bytes() <= memory);
  }
  ASSERT_GT(plans.size(), 5);
  for (const Sharding layout : {Sharding::replicated, Sharding::optimizer, Sharding::full}) {
    const Plan& plan = plans[static_cast<size_t>(layout)];
    EXPECT_EQ(plan.recipe.layout.sharding, layout);
    EXPECT_EQ(plan.training_batches.limit.tokens, 2048);
    EXPECT_EQ(plan.recipe.recompute, std::vector{Recompute::cheap});
  }
  EXPECT_EQ(plans[3].training_batches.limit.tokens, 1024);
  EXPECT_EQ(plans.back().recipe.recompute, std::vector{Recompute::everything});
  EXPECT_EQ(plans.back().training_batches.limit.tokens, 128);
}

TEST_F(Planner, ShardingDividesTheStateByTheDevices) {
  const auto state_bytes = [&](Sharding layout) {
    run.options.budget.layout = layout;
    const Plan plan = plan_for(std::nullopt);
    return static_cast<double>(plan.items[0].bytes + plan.items[1].bytes + plan.items[2].bytes);
  };
  const double whole = state_bytes(Sharding::replicated);
  EXPECT_NEAR(state_bytes(Sharding::optimizer) / whole, (4 + 12.0 / 8) / 16, 0.002);
  EXPECT_NEAR(state_bytes(Sharding::full) / whole, 1.0 / 8, 0.002);
}

TEST_F(Planner, CompilesNoPlanThatIsPlainlyTooBig) {
  const Plan smallest = plan_for(1);
  EXPECT_FALSE(smallest.fits);
  EXPECT_LE(record.measured.size(), smallest.training.graphs.size() + smallest.prediction.graphs.size());
}

TEST_F(Planner, TriesTheNextPlanWhenTheCompilerRefusesOne) {
  record.figures_of = [](const std::string& text) { return pjrt::Figures{.fits = !mentions(text, "tensor<2048x")}; };
  const Plan plan = plan_for(std::nullopt);
  EXPECT_TRUE(plan.fits);
  EXPECT_EQ(plan.training_batches.limit.tokens, 1024);

  record.figures_of = [](const std::string& /*text*/) {
    return pjrt::Figures{.fits = false, .refusal = "Used 17G of 16G."};
  };
  const Plan refused = plan_for(std::nullopt);
  EXPECT_FALSE(refused.fits);
  EXPECT_TRUE(mentions(refusal_of(refused, *run.backend, *run.folder().architecture, run.options), "Used 17G of 16G."));
  EXPECT_THROW(Learner(*run.backend, run.folder(), run.options), DoesNotFit);
}

TEST_F(Planner, CompilesNothingForAJobThatNoSettingCouldFit) {
  run.options.budget.memory_is_all = true;
  EXPECT_FALSE(plan_for(1000000).fits);
  EXPECT_TRUE(record.measured.empty());
}

TEST_F(Planner, LeavesPartOfADeviceFreeUnlessOnlyTheSmallestPlanFits) {
  const size_t fastest = plan_for(std::nullopt).bytes();
  const size_t smallest = plan_for(1).bytes();
  run.options.budget.memory_is_all = true;
  EXPECT_EQ(plan_for(fastest * 104 / 100).recipe.layout.sharding, Sharding::optimizer);
  EXPECT_EQ(plan_for(fastest * 106 / 100).recipe.layout.sharding, Sharding::replicated);
  EXPECT_TRUE(plan_for(smallest).fits);
}

TEST_F(Planner, ShrinksPredictionBeforeTraining) {
  run.options.workload.prediction_tokens = 0;
  run.options.workload.step_rows = 8;
  run.options.workload.step_tokens = 1024;
  const Plan roomy = plan_for(std::nullopt);
  const Plan tight = plan_for(roomy.bytes() - 1);
  EXPECT_EQ(tight.recipe.layout.sharding, Sharding::replicated);
  EXPECT_EQ(tight.recipe.recompute, roomy.recipe.recompute);
  EXPECT_LT(tight.prediction_batches.limit.tokens, roomy.prediction_batches.limit.tokens);
}

TEST_F(Planner, FitsAScorerOrRefusesItBeforeLoading) {
  run.layers = 1;
  Learner(*make_cpu_backend({}), run.folder(), run.options).save(run.scratch.path(), {});
  const auto scorer = [&](std::optional<size_t> memory) {
    return Inference(*run.backend, ModelFolder(run.scratch.path()), {3}, DType::bf16, 128, {.device_memory = memory});
  };
  EXPECT_THROW(scorer(1000000), DoesNotFit);
  EXPECT_EQ(record.launches, 0);
  const Inference roomy = scorer(std::nullopt);
  EXPECT_LT(scorer(roomy.planned_device_bytes() - 1).rows_per_call(), roomy.rows_per_call());
}

TEST_F(Planner, CountsWhatTheCompilerAdds) {
  const size_t without = plan_for(std::nullopt).bytes();
  record.figures_of = [](const std::string& /*text*/) { return pjrt::Figures{.temporary_bytes = 1000000}; };
  // Two calls may be unfinished at once.
  EXPECT_EQ(plan_for(std::nullopt).bytes(), without + 2000000);
  EXPECT_EQ(plan_for(without).recipe.layout.sharding, Sharding::optimizer);
}

TEST_F(Planner, OnAGpuCountsOneCallAndLeavesPartOfThePoolFree) {
  record.platform = pjrt::Platform::cuda;
  run.backend = scripted_backend(8, record);
  const size_t without = plan_for(std::nullopt).bytes();
  record.figures_of = [](const std::string& /*text*/) { return pjrt::Figures{.temporary_bytes = 1000000}; };
  const size_t with = plan_for(std::nullopt).bytes();
  EXPECT_EQ(with, without + 1000000);
  EXPECT_EQ(plan_for(with).recipe.layout.sharding, Sharding::optimizer);
}

TEST_F(Planner, KeepsAScorersEmbeddingsOnTheDeviceIfTheyFit) {
  run.layers = 1;
  run.words = 20'000;
  Learner(*make_cpu_backend({}), run.folder(), run.options).save(run.scratch.path(), {});
  const auto planned = [&](std::optional<size_t> memory) {
    return Inference(*run.backend, ModelFolder(run.scratch.path()), {3}, DType::bf16, 128, {.device_memory = memory})
        .planned_device_bytes();
  };
  const size_t table = sizeof(float) * run.words * run.hidden;
  EXPECT_GT(planned(std::nullopt), table);
  EXPECT_LT(planned(table), table);
}

TEST_F(Planner, DonatesAllStateAndGathersWeightsInTheComputeType) {
  run.options.compute = DType::bf16;
  run.options.budget.layout = Sharding::full;
  const Plan plan = plan_for(std::nullopt);
  for (const auto& calls : plan.training.phases) {
    for (const Call& call : calls) {
      const auto state =
          std::ranges::count_if(call.outputs, [](const Operand& x) { return std::holds_alternative<StateId>(x); });
      EXPECT_GE(std::ssize(plan.training.graphs[call.graph].donations), state);
    }
  }
  EXPECT_TRUE(std::ranges::any_of(record.measured, [](const std::string& text) {
    return mentions(text, ": (tensor<48x384xbf16>) -> tensor<384x384xbf16>");
  }));
}

TEST(Steps, TheHostReadsALossOnlyAfterLaunchingTheNextStepAndBoundsItsLead) {
  ScriptedDevices::Record record;
  TinyRun run;
  run.layers = 40;
  run.backend = scripted_backend(1, record);
  Learner learner(*run.backend, run.folder(), run.options);
  ASSERT_EQ(learner.steps_ahead(), 1);
  learner.start_step({run.rows, 0, 1e-3});
  EXPECT_TRUE(record.launches_at_downloads.empty());
  const int first_step = record.launches;

  learner.start_step({run.rows, 1, 1e-3});
  const size_t downloads = record.launches_at_downloads.size();
  learner.finish_step();
  EXPECT_EQ(record.launches_at_downloads.size(), downloads);
  EXPECT_GE(record.launches_at_downloads.at(0), first_step + std::ssize(learner.plan().training.calls(Phase::batch)));
  EXPECT_GT(record.most_unfinished, 2);
  EXPECT_LE(record.most_unfinished, 24);

  std::vector<float> logits(run.rows.size() * 3);
  EXPECT_THROW(learner.predict(run.rows, logits), Error);
}

TEST(Steps, OnAGpuTheHostsLeadIsNotBoundByMemory) {
  for (const auto& [platform, lead] : {std::pair(pjrt::Platform::tpu, 2), {pjrt::Platform::cuda, 24}}) {
    ScriptedDevices::Record record{
        .figures_of = [](const std::string& /*text*/) { return pjrt::Figures{.temporary_bytes = 1U << 30U}; },
        .platform = platform};
    TinyRun run;
    run.layers = 40;
    run.backend = scripted_backend(1, record);
    Learner(*run.backend, run.folder(), run.options).step(run.rows, 0, 1e-3);
    EXPECT_EQ(record.most_unfinished, lead);
  }
}

}  // namespace
}  // namespace tightfit
