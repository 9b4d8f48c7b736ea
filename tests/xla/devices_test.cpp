// With dropout on, the number of devices and the layout change nothing but rounding.
#include <numeric>

#include "tiny_run.h"
#include "train/scorer.h"
#include "xla_cpu.h"

namespace tightfit {
namespace {

// They take 5 lines of 64 tokens, so some of eight devices get none.
const std::vector<int> kLengths = {9, 2, 60, 17, 5, 12, 3, 21, 44, 1, 33, 28, 7, 19, 11, 26, 4};

class Layouts : public testing::TestWithParam<std::tuple<int, Sharding>> {};

TEST_P(Layouts, TrainAndPredictAsTheCpuDoes) {
  TinyRun run(kLengths);
  run.layers = 2;
  const Outcome cpu = run.train(10);
  run.backend = xla_cpu(std::get<int>(GetParam()));
  run.options.wishes.layout = std::get<Sharding>(GetParam());
  expect_close(run.train(10), cpu, 1e-4);
}

INSTANTIATE_TEST_SUITE_P(Devices, Layouts,
                         testing::Combine(testing::Values(1, 3, 8),
                                          testing::Values(Sharding::replicated, Sharding::optimizer, Sharding::full)));

}  // namespace
}  // namespace tightfit
