#include "weight_changes.h"
#include "xla_run.h"

namespace tightfit {
namespace {

struct Precision : testing::Test {
  Precision() {
    run.layers = 2;
    // One optimizer for all, so that they share compiled programs.
    run.options.optimizer = {.beta1 = 0, .clip = 0};
  }

  void use_devices(DType compute) {
    use_xla(run, 2);
    run.options.budget.layout = Sharding::full;
    run.options.compute = compute;
  }

  TinyRun run{kFiveLines};
};

TEST_F(Precision, SixteenBitGradientsFollowF32) {
  const Outcome exact = run.gradients();
  for (const auto& [compute, tolerance] : {std::pair{DType::bf16, 0.03}, {DType::f16, 0.004}}) {
    use_devices(compute);
    const Outcome rounded = run.gradients();
    expect_close(rounded, exact, tolerance);
    EXPECT_NE(rounded.state, exact.state);
  }
}

TEST_F(Precision, Bf16StateAndFrozenLayersWorkInEveryLayout) {
  run.options.frozen_layers = 0;
  run.layers = 1;
  run.options.state = DType::bf16;
  const Outcome cpu = run.train(4);
  const std::vector<float> cpu_changes = changes(run, 4);
  for (const Sharding layout : {Sharding::replicated, Sharding::optimizer, Sharding::full}) {
    use_xla(run, 3);
    run.options.budget.layout = layout;
    const Outcome xla = run.train(4);
    // The weights are rounded alike until the first update, and then each by its own noise.
    EXPECT_NEAR(xla.losses.front(), cpu.losses.front(), 1e-5);
    EXPECT_NEAR(xla.norms.front() / cpu.norms.front(), 1, 1e-3);
    expect_close(xla, cpu, 0.02);
    // A step is about as large as bf16's last bit, so a shard's own noise gives an error of 0.40. No update gives 1.
    EXPECT_TRUE(close(changes(run, 4), cpu_changes, layout == Sharding::replicated ? 0.1 : 0.5)) << name_of(layout);
  }
}

TEST_F(Precision, F16TakesAnOverflowedStepAgainAndLosesNothing) {
  use_devices(DType::f16);
  // With three steps the first overflows behind the second's gradients, and with one, alone.
  for (const int steps : {3, 1}) {
    run.options.first_loss_scale = 0x1p30;
    const Outcome recovered = run.train(steps);
    ASSERT_LT(recovered.loss_scales.front(), 0x1p24);
    run.options.first_loss_scale = recovered.loss_scales.front();
    EXPECT_TRUE(run.train(steps) == recovered);
  }
}

TEST_F(Precision, TheLossScaleGrowsWhileNothingOverflows) {
  use_devices(DType::f16);
  run.options.first_loss_scale = 4;
  const Outcome outcome = run.train(502, StateKind::weight, 1);
  EXPECT_EQ(outcome.loss_scales[499], 4);
  EXPECT_EQ(outcome.loss_scales[501], 8);
}

}  // namespace
}  // namespace tightfit
