// The forms of a program that depend on the device, the precision or the rows' lengths.
#include "xla_run.h"

namespace tightfit {
namespace {

TEST(Lowerings, ThoseOfATpuAndOfAGpuTrainAsTheCpuDoes) {
  TinyRun run(kFiveLines);
  run.layers = 2;
  const Outcome cpu = run.gradients();
  for (const stablehlo::Products products : {stablehlo::Products::fused, stablehlo::Products::stored}) {
    run.backend = xla_cpu(1, {}, {}, products);
    expect_close(run.gradients(), cpu);
  }
}

// The longest row takes two tiles in 16 bits, and three in f32.
TEST(Lowerings, AFewLongRowsGetLinesOfTheirOwnInEveryPrecision) {
  std::vector<int> lengths = {1100};
  for (int copy = 0; copy < 3; ++copy) lengths.insert(lengths.end(), kFiveLines.begin(), kFiveLines.end());
  TinyRun run(lengths);
  run.layers = 2;
  run.positions = 1102;
  run.options.workload.sample_steps = {{lengths.begin(), lengths.end()}};
  run.options.workload.prediction_tokens = 1;
  const Outcome exact = run.gradients();

  use_xla(run, 1);
  const std::vector<Extents> shapes =
      plan_learner(*run.backend, *run.folder().architecture, run.options).training_batches.shapes;
  EXPECT_LE(shapes.front().line_length, 128);
  for (const auto& [compute, tolerance] : {std::pair{DType::f32, 1e-5}, {DType::bf16, 0.03}, {DType::f16, 0.004}}) {
    SCOPED_TRACE(name_of(compute));
    run.options.compute = compute;
    expect_close(run.gradients(), exact, tolerance);
  }
}

}  // namespace
}  // namespace tightfit
