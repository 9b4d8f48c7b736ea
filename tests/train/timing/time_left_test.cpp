#include "train/timing/time_left.h"

#include <gtest/gtest.h>

#include <functional>

namespace tightfit {
namespace {

constexpr int64_t kStepTokens = 1000;

FoldWork fold_of(int64_t steps, int32_t number = 0) {
  return {.number = number, .steps = steps, .step_tokens = kStepTokens, .steps_between_evaluations = steps};
}

struct Foretold {
  double at = 0;
  double in_all = 0;
};

// Takes the first fold's steps until the time is known. `seconds_of` is given their count so far.
Foretold foretell(const RunWork& work, const std::function<double(int64_t)>& seconds_of, const Speeds& speeds = {}) {
  TimeLeft left(work);
  const FoldWork& fold = work.folds.front();
  double now = 0;
  int64_t taken = 0;
  do {
    now += seconds_of(taken);
    left.saw_step(fold.number, fold.steps_done + taken + 1, kStepTokens, seconds_of(taken));
    ++taken;
  } while (!left.is_known(now, speeds));
  return {now, now + left.seconds(speeds)};
}

// After one step of a second, which is the first fold's next.
double seconds_left(const RunWork& work, const Speeds& speeds) {
  TimeLeft left(work);
  left.saw_step(work.folds[0].number, work.folds[0].steps_done + 1, kStepTokens, 1);
  return left.seconds(speeds);
}

TEST(TimeLeft, AShortRunIsForetoldEarlyAndWithoutItsWarmUp) {
  const Foretold run = foretell({{fold_of(30'000)}}, [](int64_t i) { return i == 0 ? 0.2 : i <= 50 ? 0.005 : 0.001; });
  EXPECT_LT(run.at, 10);
  EXPECT_NEAR(run.in_all, 30.399, 1e-6);
}

TEST(TimeLeft, ARunOfDaysIsForetoldWithinAMinute) {
  for (const double step : {0.1, 4.0, 19.0, 26.0, 30.0, 55.0}) {
    const Foretold run = foretell({{fold_of(20'000)}}, [&](int64_t i) { return i == 0 ? step + 2 : step; });
    EXPECT_LT(run.at, 60) << step;
    // From half a minute on, there is only time for the first step.
    EXPECT_NEAR(run.in_all / (20'000 * step + 2), 1, step < 30 ? 1e-9 : 2 / step) << step;
  }
}

TEST(TimeLeft, ALongEvaluationDoesNotDelayIt) {
  FoldWork fold = fold_of(1000);
  fold.steps_between_evaluations = 5;
  fold.held_out_tokens = 1000 * kStepTokens;
  EXPECT_EQ(foretell({{fold}}, [](int64_t /*taken*/) { return 1; }).at, 5);
}

TEST(TimeLeft, IsKnownAfterTheLastStepAtTheLatest) {
  const Foretold run = foretell({{fold_of(1)}}, [](int64_t /*taken*/) { return 0.5; });
  EXPECT_EQ(run.in_all, 0.5);
}

TEST(TimeLeft, GoesByTokensAndNotBySteps) {
  TimeLeft left({{fold_of(102)}});
  left.saw_step(0, 1, kStepTokens, 9);
  left.saw_step(0, 2, kStepTokens / 4, 0.5);
  EXPECT_DOUBLE_EQ(left.seconds({}), 200);
}

TEST(TimeLeft, CountsWhatEachFoldOfAResumedRunHasLeft) {
  RunWork work{{fold_of(100, 1), fold_of(100, 3), fold_of(50, 4)}, 6000};
  work.folds[0].steps_done = 79;
  work.folds[1].steps_done = 10;
  for (FoldWork& fold : work.folds) {
    fold.steps_between_evaluations = 40;
    fold.held_out_tokens = 2000;
  }
  const Speeds speeds{.predicting = {2000, 1}};
  // Evaluations follow steps 80 and 100; 40, 80 and 100; and 40 and 50.
  EXPECT_DOUBLE_EQ(seconds_left(work, speeds), (20 + 90 + 50) + 7 * 1 + 3 * 3);

  TimeLeft left(work);
  left.saw_step(3, 11, kStepTokens, 1);
  left.saw_training_end();
  EXPECT_DOUBLE_EQ(left.seconds(speeds), 50 + 2 * 1 + 2 * 3);
}

TEST(TimeLeft, CountsCheckpointsBestWeightsAndExports) {
  const Speeds speeds{.writing = {1e6, 1}};
  RunWork work{.folds = {fold_of(101)}, .checkpoint_bytes = 3'000'000, .save_every = 10};
  EXPECT_DOUBLE_EQ(seconds_left(work, speeds), 100 + 10 * 3);
  work.save_every.reset();
  EXPECT_DOUBLE_EQ(seconds_left(work, speeds), 100);
  work.folds = {fold_of(3001)};
  EXPECT_DOUBLE_EQ(seconds_left(work, speeds), 3000 + 10 * 3);

  work = {.folds = {fold_of(101)}, .export_bytes = 600'000'000, .best_weights_bytes = 1'000'000};
  work.folds[0].steps_between_evaluations = 10;
  EXPECT_DOUBLE_EQ(seconds_left(work, speeds), 100 + 2 + 5 * 1);
}

TEST(TimeLeft, PredictionIsGuessedWhereItMattersLittleAndElseTimed) {
  const auto after_a_step = [](int64_t predicted_tokens) {
    TimeLeft left({{fold_of(1001)}, predicted_tokens, 0.5});
    left.saw_step(0, 1, kStepTokens, 1);
    return left;
  };
  const TimeLeft little = after_a_step(100 * kStepTokens);
  EXPECT_DOUBLE_EQ(little.seconds({}), 1000 + 30);
  EXPECT_EQ(little.tokens_to_time({}), 0);

  const TimeLeft much = after_a_step(10'000 * kStepTokens);
  EXPECT_NEAR(much.tokens_to_time({}), kStepTokens / 0.3, 1);
  const Speeds timed{.predicting = {10 * kStepTokens, 2}};
  EXPECT_EQ(much.tokens_to_time(timed), 0);
  EXPECT_DOUBLE_EQ(much.seconds(timed), 1000 + 2000);
}

}  // namespace
}  // namespace tightfit
