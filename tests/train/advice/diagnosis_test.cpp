#include "train/advice/diagnosis.h"

#include <gtest/gtest.h>

namespace tightfit {
namespace {

// Makes a run at the default rate whose losses, as shares of the constant's, end as given.
Evidence run_ending_at(double training, double held_out) {
  return {.curves = {.steps = 100,
                     .loss = training,
                     .prior_loss = 1,
                     .least_share = training,
                     .least = {100, held_out},
                     .last = {100, held_out}},
          .held_out = HeldOutEvidence{.rows = 500,
                                      .last_loss = held_out,
                                      .constant_loss = 1,
                                      .model_has_signal = held_out < 0.95,
                                      .baseline_has_signal = true}};
}

TEST(Diagnosis, NoisyLabelsAreNoFaultWhileTheModelBeatsTheBaseline) {
  Evidence run = run_ending_at(0.6, 0.65);
  EXPECT_EQ(diagnose(run), Diagnosis::healthy);
  run.held_out->is_behind_baseline = true;
  EXPECT_EQ(diagnose(run), Diagnosis::undertrained);
  run.effort.rate = 10;
  EXPECT_EQ(diagnose(run), Diagnosis::diverged);
}

TEST(Diagnosis, AUsualRateIsBlamedOnlyIfTheModelIsFragile) {
  Evidence run = run_ending_at(1, 1);
  EXPECT_EQ(diagnose(run), Diagnosis::undertrained);
  run.has_collapsed = true;
  EXPECT_EQ(diagnose(run), Diagnosis::undertrained);
  run.is_fragile = true;
  EXPECT_EQ(diagnose(run), Diagnosis::diverged);
  run.effort.rate = 0.1;
  EXPECT_EQ(diagnose(run), Diagnosis::undertrained);
}

TEST(Diagnosis, ALossThatFellAndCameBackHasDivergedEvenIfEarlierWeightsWereKept) {
  Evidence run = run_ending_at(1, 0.4);
  run.curves.least_share = 0.3;
  EXPECT_EQ(diagnose(run), Diagnosis::diverged);
}

TEST(Diagnosis, AHeldOutLossThatRisesCountsOnlyIfTheScoreFallsOnEnoughRows) {
  Evidence run = run_ending_at(0.05, 0.6);
  run.curves.least = {30, 0.4};
  EXPECT_EQ(diagnose(run), Diagnosis::healthy);
  run.held_out->score_has_fallen = true;
  EXPECT_EQ(diagnose(run), Diagnosis::overfitted);
  run.held_out->rows = 50;
  EXPECT_EQ(diagnose(run), Diagnosis::healthy);
}

TEST(Diagnosis, AFewRowsCannotShowOverfitting) {
  Evidence run = run_ending_at(0.05, 1.5);
  EXPECT_EQ(diagnose(run), Diagnosis::overfitted);
  run.held_out->rows = 3;
  EXPECT_EQ(diagnose(run), Diagnosis::healthy);
}

TEST(Diagnosis, AShortRunOnManyClassesCannotShowThatThereIsNoSignal) {
  Evidence run = run_ending_at(1, 1);
  run.held_out->baseline_has_signal = false;
  run.effort.steps = 0.4;
  EXPECT_EQ(diagnose(run), Diagnosis::no_signal);
  run.held_out->outputs = 1000;
  EXPECT_EQ(diagnose(run), Diagnosis::undertrained);
}

TEST(Diagnosis, AFewRowsCannotShowThatThereIsNoSignal) {
  Evidence run = run_ending_at(0.8, 0.99);
  run.held_out->baseline_has_signal = false;
  EXPECT_EQ(diagnose(run), Diagnosis::no_signal);
  run.held_out->rows = 10;
  EXPECT_EQ(diagnose(run), Diagnosis::healthy);
}

}  // namespace
}  // namespace tightfit
