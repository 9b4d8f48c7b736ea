#include <gtest/gtest.h>

#include "helpers.h"
#include "programs.h"

namespace tightfit::pjrt {
namespace {

using Floats = std::vector<float>;

TEST(Devices, DescribeThemselves) {
  const Description description = attach(cpu_request(3), std::nullopt)->description();
  EXPECT_EQ(description.kind, "cpu");
  EXPECT_EQ(description.count, 3);
  EXPECT_TRUE(description.attached);
  EXPECT_FALSE(description.has_bf16());
  EXPECT_FALSE(description.plugin_version.empty());
}

TEST(Devices, MoreThanExistAreRefused) {
  EXPECT_TRUE(refused([] { attach(cpu_request(2), 3); }, "has 2 devices"));
}

TEST(Devices, BytesOfEveryTypeComeBackAsTheyWent) {
  const auto devices = attach(cpu_request(2), std::nullopt);
  for (const DType dtype : {DType::f32, DType::bf16, DType::f16, DType::i32, DType::u32}) {
    for (const Upload how : {Upload::copy, Upload::wait}) {
      std::vector<uint8_t> sent(size_t{300} * 500 * size_of(dtype));
      std::iota(sent.begin(), sent.end(), 0);
      std::vector<uint8_t> bytes = sent;
      const auto array = devices->upload(1, {dtype, 300, 500}, std::as_bytes(std::span(bytes)), how);
      std::ranges::fill(bytes, 0);
      array->download(std::as_writable_bytes(std::span(bytes)));
      EXPECT_TRUE(bytes == sent) << name_of(dtype);
    }
  }
}

TEST(Devices, ReplicasShareThroughCollectivesInDeviceOrder) {
  const auto devices = attach(cpu_request(4), 3);
  Executable& accumulate = devices->load(accumulation(3));
  Arrays total = upload_each(*devices, 1, 2, {{0, 0}, {0, 0}, {1000, 0}});
  const Arrays x = upload_each(*devices, 1, 2, {{1, 10}, {2, 20}, {3, 30}});
  std::vector<Arrays> results;
  for (int step = 0; step < 2; ++step) {
    // Neither waited for nor kept.
    accumulate.launch(std::vector<const Arrays*>{&total, &x}, results);
    total = std::move(results[0]);
  }
  EXPECT_EQ(download(*total[0], 2), (Floats{12, 120}));
  EXPECT_EQ(download(*total[2], 2), (Floats{1012, 120}));
  EXPECT_EQ(download(*results[1][1], 6), (Floats{1, 10, 2, 20, 3, 30}));
}

TEST(Devices, MayBeDroppedWithLaunchesInFlight) {
  const auto job = [] {
    const auto devices = attach(cpu_request(3), 3);
    Executable& accumulate = devices->load(accumulation(3));
    std::vector<Arrays> results(1);
    results[0] = upload_each(*devices, 1, 2, {{0, 0}, {0, 0}, {0, 0}});
    const Arrays x = upload_each(*devices, 1, 2, {{1, 10}, {2, 20}, {3, 30}});
    for (int step = 0; step < 100; ++step) accumulate.launch(std::vector<const Arrays*>{results.data(), &x}, results);
  };
  EXPECT_NO_THROW(job());
}

TEST(Devices, AMatrixMayHaveNoRows) {
  const auto devices = attach(cpu_request(1), 1);
  const Arrays none = upload_each(*devices, 0, 2, {{}});
  const Arrays one = upload_each(*devices, 1, 2, {{1, 2}});
  const auto results = run(devices->load(R"(
    func.func @main(%a: tensor<0x2xf32>, %b: tensor<1x2xf32>) -> (tensor<0x2xf32>, tensor<1x2xf32>) {
      %c = stablehlo.concatenate %a, %b, dim = 0 : (tensor<0x2xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
      return %a, %c : tensor<0x2xf32>, tensor<1x2xf32>
    })"),
                           {&none, &one});
  EXPECT_EQ(download(*results[0][0], 0), Floats{});
  EXPECT_EQ(download(*results[1][0], 2), (Floats{1, 2}));
}

TEST(Devices, FiguresCountDonatedBytes) {
  const Figures figures = attach(cpu_request(2), 2)->measure(std::vector{accumulation(2)}, 1)[0];
  EXPECT_TRUE(figures.fits);
  EXPECT_EQ(figures.argument_bytes, 16);
  EXPECT_EQ(figures.alias_bytes, 8);
  EXPECT_GE(figures.output_bytes, 24);
}

TEST(Devices, EachProgramIsCompiledOnce) {
  const auto devices = attach(cpu_request(1), 1);
  EXPECT_EQ(devices->measure(std::vector{scaling(2), scaling(3), scaling(2), scaling(4)}, 3).size(), 4);
  EXPECT_EQ(scaled(*devices, 3), (Floats{3, 6, 9, 12, 15, 18}));
  Executable* loaded = &devices->load(scaling(3));
  devices->forget_unloaded();
  EXPECT_EQ(&devices->load(scaling(3)), loaded);
  EXPECT_EQ(devices->compilations(), 3);
}

}  // namespace
}  // namespace tightfit::pjrt
