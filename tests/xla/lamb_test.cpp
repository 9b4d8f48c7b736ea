// LAMB's norms are of whole tensors, whichever devices hold their shards.
#include "weight_changes.h"
#include "xla_run.h"

namespace tightfit {
namespace {

struct Lamb : testing::Test {
  Lamb() {
    run.layers = 1;
    run.options.optimizer = {.weight_decay = 0.5, .algorithm = &lamb()};
  }

  TinyRun run{kFiveLines};
};

TEST_F(Lamb, EveryLayoutTakesTheStepsOfTheCpu) {
  const std::vector<float> cpu = changes(run, 3);
  for (const Sharding layout : {Sharding::replicated, Sharding::optimizer, Sharding::full}) {
    use_xla(run, 3);
    run.options.budget.layout = layout;
    EXPECT_TRUE(close(changes(run, 3), cpu, 1e-4)) << name_of(layout);
  }
}

TEST_F(Lamb, AStepThatOverflowsF16LeavesNoTrace) {
  use_xla(run, 2);
  run.options.budget.layout = Sharding::full;
  run.options.compute = DType::f16;
  run.options.first_loss_scale = 0x1p30;
  const Outcome recovered = run.train(3);
  ASSERT_LT(recovered.loss_scales.front(), 0x1p24);
  run.options.first_loss_scale = recovered.loss_scales.front();
  EXPECT_TRUE(run.train(3) == recovered);
}

}  // namespace
}  // namespace tightfit
