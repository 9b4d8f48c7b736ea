#include "options/merge_config.h"

#include <gtest/gtest.h>

namespace tightfit {
namespace {

TEST(MergeConfig, Int16GivesWayToAFlagThatChoosesXla) {
  const auto precision_after = [](const std::string& flag, const Resources& wanted, bool is_a_runs) {
    TrainOptions file;
    TrainOptions flags;
    file.resources = {.device = "cpu", .precision = "int16"};
    flags.resources = wanted;
    return merge_config(file, is_a_runs, flags, std::vector{flag}).resources.precision;
  };
  EXPECT_EQ(precision_after("device", {.device = "cuda"}, false), "auto");
  EXPECT_EQ(precision_after("device-memory", {.device_memory = "15GiB"}, true), "auto");
  EXPECT_EQ(precision_after("threads", {.threads = 1}, true), "int16");
}

}  // namespace
}  // namespace tightfit
