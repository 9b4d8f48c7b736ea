// What only TPUs and GPUs have, on the fake plugin.

#include <gtest/gtest.h>

#include "fake_devices.h"

namespace tightfit::pjrt {
namespace {

TEST(Accelerators, OptionsOfEveryTypeReachThePlugin) {
  const Record record;
  const Options options = {{"allocator", "bfc"},
                           {"node_id", int64_t{3}},
                           {"visible", std::vector<int64_t>{0, 2}},
                           {"memory_fraction", 0.5F},
                           {"preallocate", true}};
  attach({.platform = Platform::cuda, .library = fake_plugin(), .options = options}, 1);
  for (const std::string option :
       {"allocator=bfc", "node_id=3", "visible=0,2", "memory_fraction=0.500000", "preallocate=true"}) {
    EXPECT_TRUE(record.has("option " + option)) << option;
  }
}

TEST(Accelerators, AGpuHasF16FromCapabilitySevenAndBf16FromEight) {
  for (const auto& [capability, f16, bf16] :
       {std::tuple("6.0", false, false), {"7.5", true, false}, {"8.0", true, true}, {"12.0", true, true}}) {
    const Variable variable("FAKE_PJRT_CAPABILITY", capability);
    const Description description = fake_devices(Platform::cuda)->description();
    EXPECT_EQ(description.has_f16(), f16) << capability;
    EXPECT_EQ(description.has_bf16(), bf16) << capability;
  }
}

TEST(Accelerators, MemoryAndVersionComeFromThePlugin) {
  const Description description = fake_devices()->description();
  EXPECT_EQ(description.memory_bytes, size_t{15} << 30U);
  EXPECT_EQ(description.plugin_version, "fake build 1 (PJRT 0.81)");
}

TEST(Accelerators, EightTpuDevicesAreTakenInRingOrder) {
  const Variable count("FAKE_PJRT_DEVICES", "8");
  const Variable kind("FAKE_PJRT_KIND", "TPU v5 lite");
  const Record record;
  const auto devices = fake_devices();
  const Arrays x = upload_each(*devices, 1, 1, std::vector<std::vector<float>>(5, {1}));
  EXPECT_TRUE(record.has("upload to 7"));
  EXPECT_FALSE(record.has("upload to 4"));
}

TEST(Accelerators, ADescribedTpuMeasuresButDoesNotRun) {
  const Variable safe("TPU_SKIP_MDS_QUERY", "1");
  const auto devices = describe({.platform = Platform::tpu, .library = fake_plugin()}, {"v5e:2x4", 1000});
  EXPECT_FALSE(devices->description().attached);
  EXPECT_EQ(devices->description().memory_bytes, 1000);
  EXPECT_EQ(devices->measure(std::vector<std::string>{"a program"}, 1)[0].estimated_cycles, 1234);
  EXPECT_TRUE(throws<Error>([&] { devices->load("a program"); }, {"not attached"}));
}

TEST(Accelerators, NothingIsLoadedToDescribeATpuWhileItWouldAskTheCloud) {
  const Record record;
  for (const char* value : {static_cast<const char*>(nullptr), "0"}) {
    const Variable unsafe("TPU_SKIP_MDS_QUERY", value);
    EXPECT_TRUE(throws<Error>([] { describe({.platform = Platform::tpu, .library = fake_plugin()}, {"v5e:2x4", 1}); },
                              {"TPU_SKIP_MDS_QUERY=1"}));
  }
  EXPECT_FALSE(record.has("loaded"));
}

}  // namespace
}  // namespace tightfit::pjrt
