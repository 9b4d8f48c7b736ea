#include "backends/xla/pjrt/cache.h"

#include <gtest/gtest.h>

#include <chrono>
#include <future>

#include "fake_devices.h"

namespace tightfit::pjrt {
namespace {

namespace fs = std::filesystem;

class Cache : public testing::Test {
 protected:
  std::vector<Path> entries() const { return {fs::directory_iterator(folder), fs::directory_iterator()}; }

  int64_t compilations_to_scale() const {
    const auto devices = attach(cpu_request(1, folder), 1);
    devices->measure(std::vector{scaling(2)}, 1);
    EXPECT_EQ(scaled(*devices, 2), (std::vector<float>{2, 4, 6, 8, 10, 12}));
    return devices->compilations();
  }

  static int64_t compilations_to_measure(const std::unique_ptr<Devices>& devices) {
    devices->measure(std::vector<std::string>{"a program"}, 1);
    return devices->compilations();
  }

  ScratchFolder scratch;
  Path folder = scratch.path() / "cache/programs";
};

TEST_F(Cache, ASecondRunCompilesNothingAndGetsTheSameResults) {
  for (const int expected : {1, 0}) {
    const auto devices = attach(cpu_request(3, folder), 3);
    EXPECT_EQ(devices->measure(std::vector{accumulation(3)}, 1)[0].alias_bytes, 8);
    const Arrays total = upload_each(*devices, 1, 2, {{0, 0}, {0, 0}, {1000, 0}});
    const Arrays x = upload_each(*devices, 1, 2, {{1, 10}, {2, 20}, {3, 30}});
    const auto results = run(devices->load(accumulation(3)), {&total, &x});
    EXPECT_EQ(download(*results[0][2], 2), (std::vector<float>{1006, 60}));
    EXPECT_THROW(download(*total[0], 2), Error) << "it was not donated";
    EXPECT_EQ(devices->compilations(), expected);
  }
  EXPECT_EQ(fs::status(folder).permissions(), fs::perms::owner_all);
}

TEST_F(Cache, AHitIsMeasuredWithoutLoadingIt) {
  fake_devices(Platform::tpu, folder)->load("a program");
  const Record record;
  const Figures figures = fake_devices(Platform::tpu, folder)->measure(std::vector<std::string>{"a program"}, 1)[0];
  EXPECT_EQ(figures.temporary_bytes, 1024);
  EXPECT_EQ(figures.estimated_cycles, 1234);
  EXPECT_FALSE(record.has("deserialized"));
}

TEST_F(Cache, OtherFlagsDevicesOrPluginsMiss) {
  const auto compilations = [&] { return compilations_to_measure(fake_devices(Platform::tpu, folder)); };
  EXPECT_EQ(compilations(), 1);
  for (const char* name : {"XLA_FLAGS", "LIBTPU_INIT_ARGS", "FAKE_PJRT_KIND", "FAKE_PJRT_DEVICES"}) {
    const Variable changed(name, "4");
    EXPECT_EQ(compilations(), 1) << name;
  }
  const Path rebuilt = scratch.write("rebuilt.so", read_file(fake_plugin()) + "more");
  EXPECT_EQ(compilations_to_measure(attach({Platform::tpu, rebuilt, {}, folder}, std::nullopt)), 1);
  EXPECT_EQ(compilations(), 0);
}

TEST_F(Cache, ADescribedTpuHasEntriesOfItsOwn) {
  const Variable safe("TPU_SKIP_MDS_QUERY", "1");
  const PluginRequest request{.platform = Platform::tpu, .library = fake_plugin(), .cache = folder};
  EXPECT_EQ(compilations_to_measure(describe(request, {"v5e:2x4", 1})), 1);
  EXPECT_EQ(compilations_to_measure(describe(request, {"v5e:2x4", 1})), 0);
  EXPECT_EQ(compilations_to_measure(attach(request, std::nullopt)), 1);
}

TEST_F(Cache, AnEntryKeepsTheTrafficOrTheRefusal) {
  const ProgramCache cache(folder, "context");
  cache.store("small", {.figures = {.traffic_bytes = 7, .kernels = 3}});
  cache.store("large", {.figures = {.fits = false, .refusal = "Used 17G."}});
  EXPECT_EQ(cache.find("small").value().figures.traffic_bytes, 7);
  EXPECT_EQ(cache.find("small").value().figures.kernels, 3);
  EXPECT_EQ(cache.find("large").value().figures.refusal, "Used 17G.");
}

TEST_F(Cache, TooBigIsRememberedButAFullDeviceIsNot) {
  for (const auto& [fault, again] : {std::pair("full_in_compile", 1), {"too_big", 0}}) {
    const Variable chosen("FAKE_PJRT_FAULT", fault);
    compilations_to_measure(fake_devices(Platform::tpu, folder));
    const auto devices = fake_devices(Platform::tpu, folder);
    EXPECT_THROW(devices->load("a program"), DoesNotFit);
    EXPECT_EQ(devices->compilations(), again) << fault;
  }
}

TEST_F(Cache, ADamagedEntryIsCompiledAgainAndMended) {
  compilations_to_scale();
  const Path entry = entries().at(0);
  const std::string whole = read_file(entry);
  const auto flipped = [&](size_t at) { return std::string(whole).replace(at, 1, 1, static_cast<char>(~whole[at])); };
  for (const std::string& damaged : {std::string(), whole.substr(0, 200), flipped(30), flipped(whole.size() / 2)}) {
    write_file(entry, damaged);
    EXPECT_EQ(compilations_to_scale(), 1);
  }
  EXPECT_EQ(compilations_to_scale(), 0);
}

TEST_F(Cache, AnEntryThatThePluginRejectsIsCompiledAgain) {
  fake_devices(Platform::cuda, folder)->load("a program");
  const Variable fault("FAKE_PJRT_FAULT", "unloadable");
  const auto devices = fake_devices(Platform::cuda, folder);
  devices->load("a program");
  EXPECT_EQ(devices->compilations(), 1);
}

TEST_F(Cache, AFolderThatCannotBeMadeMeansNoCache) {
  scratch.write("cache", "a file");
  EXPECT_EQ(compilations_to_scale(), 1);
  EXPECT_EQ(compilations_to_scale(), 1);
}

TEST_F(Cache, AFolderThatAnybodyCanWriteIsNotTrusted) {
  compilations_to_scale();
  fs::permissions(folder, fs::perms::all);
  EXPECT_EQ(compilations_to_scale(), 1);
}

TEST_F(Cache, AReaderSeesAWholeEntryWhileItIsRewritten) {
  const ProgramCache cache(folder, "");
  const CacheEntry entry{.executable = std::string(200'000, 'x')};
  cache.store("a", entry);
  auto writer = std::async(std::launch::async, [&] {
    for (int i = 0; i < 5; ++i) cache.store("a", entry);
  });
  do {
    ASSERT_TRUE(cache.find("a"));
  } while (writer.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
}

TEST_F(Cache, TheLeastRecentlyUsedEntriesArePrunedAndNothingElse) {
  const ProgramCache cache(folder, "", 2500);
  const CacheEntry entry{.executable = std::string(1000, 'x')};
  write_file(folder / "notes.txt", std::string(5000, 'x'));
  cache.store("a", entry);
  cache.store("b", entry);
  for (const Path& file : entries()) fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  cache.find("a");
  cache.store("c", entry);
  EXPECT_TRUE(cache.find("a"));
  EXPECT_FALSE(cache.find("b"));
  EXPECT_TRUE(cache.find("c"));
  EXPECT_TRUE(fs::exists(folder / "notes.txt"));
}

}  // namespace
}  // namespace tightfit::pjrt
