#include "train/settings/run_rules.h"

#include <gtest/gtest.h>

#include "tightfit/errors.h"

namespace tightfit {
namespace {

TrainOptions resumed_under(int64_t rules, const Json::Object& recorded, TrainOptions given = {}) {
  follow_rules(given, {rules, recorded, Json::Object{}});
  return given;
}

TEST(RunRules, AnEarlierRunGoesOnAtTheRateThatWasItsDefault) {
  for (int64_t rules = kFirstRules; rules < kRulesOfChosenDefaults; ++rules) {
    EXPECT_EQ(resumed_under(rules, {{"lr", 2e-5}, {"lora", Json()}}).optimisation.lr, 2e-5);
    EXPECT_EQ(resumed_under(rules, {{"lr", 1e-5}, {"lora", Json()}}).optimisation.lr, 1e-5);
    EXPECT_EQ(resumed_under(rules, {{"lr", 2e-4}, {"lora", 8}}).optimisation.lr, 2e-4);
  }
}

TEST(RunRules, ARateThatWasGivenMustBeGivenAgain) {
  EXPECT_FALSE(resumed_under(kFirstRules, {{"lr", 2e-4}, {"lora", Json()}}).optimisation.lr);
  EXPECT_FALSE(resumed_under(kRulesOfChosenDefaults, {{"lr", 2e-5}}).optimisation.lr);
  EXPECT_FALSE(resumed_under(kRules, {{"lr", 2e-5}}).optimisation.lr);
}

TEST(RunRules, ARunThatChoseItsDefaultsChoosesThemAgain) {
  EXPECT_EQ(resumed_under(kRulesOfChosenDefaults, {{"lr", 1e-4}}).optimisation.head_start, "");
}

TEST(RunRules, AnEarlierRunTakesNoOtherHeadStart) {
  EXPECT_THROW(resumed_under(kFirstRules, {{"lr", 2e-5}}, {.optimisation = {.head_start = "prior"}}), InputError);
}

}  // namespace
}  // namespace tightfit
