#include "train/loop/fold_progress.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/random.h"

namespace tightfit {
namespace {

// The step of the warning, or 0. Rows are of two kinds, which are positive at `rate` less and plus `spread`.
int64_t warned_at(uint64_t seed, double rate, double spread, double learnt) {
  const RateSchedule schedule = {.peak = 1e-5, .warmup_steps = 200, .total_steps = 2000};
  const Key key = stream_key(seed, "rows");
  uint64_t draws = 0;
  PriorWatch watch;
  for (int64_t step = 1; step <= schedule.total_steps; ++step) {
    double loss = 0;
    double prior_loss = 0;
    for (int row = 0; row < 16; ++row) {
      const double shift = uniform(key, draws++) < 0.5 ? -spread : spread;
      const bool positive = uniform(key, draws++) < rate + shift;
      const auto loss_of = [&](double probability) { return -std::log(positive ? probability : 1 - probability) / 16; };
      loss += loss_of(rate + learnt * shift);
      prior_loss += loss_of(rate);
    }
    if (watch.add(step, loss, prior_loss, schedule)) return step;
  }
  return 0;
}

TEST(PriorWatch, IsQuietAboutAWeakModelOfARareClass) {
  for (uint64_t seed = 0; seed < 8; ++seed) EXPECT_EQ(warned_at(seed, 0.02, 0.016, 1), 0) << seed;
}

TEST(PriorWatch, WarnsEarlyOfAModelThatIgnoresTheText) {
  for (uint64_t seed = 0; seed < 8; ++seed) {
    const int64_t step = warned_at(seed, 0.02, 0.016, 0.01);
    EXPECT_TRUE(step > 0 && step <= 250) << step;
  }
}

}  // namespace
}  // namespace tightfit
