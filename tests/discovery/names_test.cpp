#include "backends/xla/discovery/device_name.h"
#include "base/sizes.h"
#include "helpers.h"

namespace tightfit {
namespace {

using pjrt::Platform;

TEST(DeviceName, CudaAloneIsEveryGpuAndXlaCpuAloneIsOneDevice) {
  EXPECT_EQ(parse_device_name("cuda").count, std::nullopt);
  EXPECT_EQ(parse_device_name("cuda:2").count, 2);
  EXPECT_EQ(parse_device_name("xla-cpu").count, 1);
  EXPECT_EQ(parse_device_name("xla-cpu:8").platform, Platform::cpu);
  EXPECT_EQ(parse_device_name("cpu").platform, std::nullopt);
  EXPECT_FALSE(parse_device_name("cpu").automatic);
  EXPECT_TRUE(parse_device_name("auto").automatic);
}

TEST(DeviceName, AnUnattachedTpuHasItsTopologyAndMemory) {
  EXPECT_EQ(parse_device_name("tpu").tpu_target, nullptr);
  const TpuTarget* target = parse_device_name("tpu:v5e-8").tpu_target;
  ASSERT_NE(target, nullptr);
  EXPECT_EQ(target->topology, "v5e:2x4");
  EXPECT_EQ(target->memory_bytes, parse_size("15.75GiB"));
}

TEST(DeviceName, AnUnattachedGpuIsKnownInEitherCase) {
  EXPECT_FALSE(parse_device_name("cuda:2").is_absent());
  EXPECT_EQ(parse_device_name("cuda:T4x2").kind(), "cuda:t4x2");
  EXPECT_EQ(parse_device_name("cuda:t4x2").gpu_target->count, 2);
}

TEST(DeviceName, AResolvedNameGivesTheCount) {
  EXPECT_EQ(resolved_name(parse_device_name("cuda"), {.platform = Platform::cuda, .count = 2}), "cuda:2");
  EXPECT_EQ(resolved_name(parse_device_name("tpu"), {.platform = Platform::tpu, .count = 8}), "tpu");
  EXPECT_EQ(resolved_name(parse_device_name("tpu:v3-8"), {.platform = Platform::tpu, .count = 8}), "tpu:v3-8");
}

TEST(DeviceName, AMistakeGetsItsOwnRemedy) {
  for (const auto& mistake : {std::pair{"gpu", "Did you mean cuda?"},
                              {"TPU", "Did you mean tpu?"},
                              {"xla_cpu:2", "Did you mean xla-cpu?"},
                              {"cpu:2", "Did you mean cpu?"},
                              {"cuda:0", "CUDA_VISIBLE_DEVICES"},
                              {"cuda:", "how many devices"},
                              {"xla-cpu:2x", "how many devices"},
                              {"xla-cpu:99999999999", "from 1 to 64"},
                              {"tpu:8", "tpu:v5e-8"},
                              {"cuda:v100", "cuda:t4x2"},
                              {"cuda:2xt4", "cuda:t4x2"},
                              {"T4", "cuda:t4 to plan"},
                              {"", "tightfit devices"}}) {
    EXPECT_TRUE(refused([&] { parse_device_name(mistake.first); }, mistake.second)) << mistake.first;
  }
}

TEST(Sizes, OnlyUnitsThatEndInABareBAreDecimal) {
  EXPECT_EQ(parse_size("6GiB"), size_t{6} << 30U);
  EXPECT_EQ(parse_size("6g"), size_t{6} << 30U);
  EXPECT_EQ(parse_size("6.5 GB"), 6'500'000'000U);
  EXPECT_EQ(parse_size("900MiB"), size_t{900} << 20U);
  EXPECT_EQ(parse_size("4096"), 4096U);
}

TEST(Sizes, AnythingElseIsNoSize) {
  for (const char* text : {"", "GiB", "-1G", "1.5", "1.2.3G", "1e3", "6 gigs", "6Gi", "nan", "99999999999T"}) {
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace tightfit
