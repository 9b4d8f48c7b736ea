// The faults that a plugin returns, and files that are no plugin.

#include <dlfcn.h>
#include <gtest/gtest.h>

#include "backends/xla/pjrt/faults.h"
#include "fake_devices.h"

namespace tightfit::pjrt {
namespace {

testing::AssertionResult library_is_refused(const Path& library, std::string_view why) {
  return throws<InputError>([&] { attach({.platform = Platform::cuda, .library = library}, 1); },
                            {library.string(), why, "pip install --target", "jax-cuda12-plugin"});
}

TEST(Faults, AFileThatIsNoPluginIsRefused) {
  const ScratchFolder folder;
  const std::string whole = read_file(fake_plugin());
  EXPECT_TRUE(library_is_refused(folder.path() / "absent.so", "no such file"));
  EXPECT_TRUE(library_is_refused(folder.write("empty.so", ""), "not a 64-bit shared library"));
  EXPECT_TRUE(library_is_refused(folder.write("text.so", std::string(500, 'x')), "not a 64-bit shared library"));
  EXPECT_TRUE(library_is_refused(folder.write("start.so", whole.substr(0, 100)), "cut short"));
  EXPECT_TRUE(library_is_refused(folder.write("part.so", whole.substr(0, 10'000)), "cut short"));
  EXPECT_TRUE(library_is_refused("/proc/self/exe", "cannot be loaded"));

  Dl_info c_library{};
  ASSERT_NE(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &c_library), 0);
  EXPECT_TRUE(library_is_refused(c_library.dli_fname, "no GetPjrtApi"));
}

TEST(Faults, AnOldPluginIsRefused) {
  EXPECT_TRUE(throws<InputError>([] { run_fake_job("old"); }, {"too old", "PJRT 0.12", "'libtpu'"}));
  EXPECT_TRUE(throws<InputError>([] { run_fake_job("few_functions"); }, {"too old", "'libtpu'"}));
}

TEST(Faults, AHeldTpuIsNamedWithItsHolder) {
  EXPECT_TRUE(throws<Error>([] { run_fake_job("busy"); }, {"process 4242 is using the TPU", "kill 4242"}));
  EXPECT_TRUE(throws<Error>([] { run_fake_job("busy_chip"); }, {"another process is using the TPU", "lsof"}));
}

TEST(Faults, APluginThatCannotStartIsQuoted) {
  EXPECT_TRUE(throws<Error>([] { run_fake_job("no_driver"); }, {"cannot start", "The driver is not loaded."}));
}

TEST(Faults, AFullDeviceDoesNotFitAndLeavesNothingBehind) {
  for (const char* fault :
       {"full_in_compile", "full_in_upload", "full_in_launch", "full_in_wait", "full_in_download"}) {
    const Record record;
    EXPECT_TRUE(throws<DoesNotFit>([&] { run_fake_job(fault); }, {"out of memory", "--device-memory"})) << fault;
    EXPECT_TRUE(record.has("objects that outlived the client: 0")) << fault;
  }
}

TEST(Faults, AProgramThatIsTooBigIsMeasuredButNotLoaded) {
  const Variable fault("FAKE_PJRT_FAULT", "too_big");
  const auto devices = fake_devices();
  EXPECT_FALSE(devices->measure(std::vector<std::string>{"a program"}, 1)[0].fits);
  EXPECT_TRUE(throws<DoesNotFit>([&] { devices->load("a program"); }, {"Ran out of memory on HBM."}));
  EXPECT_EQ(devices->compilations(), 1);
}

TEST(Faults, AFullMemoryOnTheChipIsTheCompilersFault) {
  const Variable fault("FAKE_PJRT_FAULT", "vmem");
  EXPECT_TRUE(throws<Error>([] { fake_devices()->measure(std::vector<std::string>{"a program"}, 1); },
                            {"vmem", "--dump-stablehlo"}));
}

TEST(Faults, OnlyMainMemoryMakesAProgramTooBig) {
  for (const auto& [text, blames] : {std::pair("Ran out of memory in memory space hbm. Used 17G of 16G.", true),
                                     {"Out of memory while trying to allocate 4.00GiB.", true},
                                     {"Shared memory size limit exceeded: requested 98304", false},
                                     {"Register allocation failed with register count of '255'.", false},
                                     {"Too many open files.", false}}) {
    EXPECT_EQ(blames_device_memory({.out_of_memory = true, .text = text}), blames) << text;
  }
}

TEST(Faults, ACompilerErrorIsQuotedFromAnyThread) {
  const auto devices = attach(cpu_request(1), 1);
  const std::vector<std::string> programs = {scaling(2), "func.func @main() { oops }", scaling(3)};
  EXPECT_TRUE(throws<Error>([&] { devices->measure(programs, 3); }, {"xla-cpu: ", "oops", "--dump-stablehlo"}));
  EXPECT_EQ(scaled(*devices, 2)[5], 12);
}

TEST(Faults, ArgumentsThatDoNotMatchAreErrors) {
  const auto devices = attach(cpu_request(2), 2);
  const Arrays on_one_device = upload_each(*devices, 2, 3, {{1, 2, 3, 4, 5, 6}});
  const Arrays too_small = upload_each(*devices, 1, 1, {{1}, {2}});
  EXPECT_TRUE(throws<Error>([&] { run(devices->load(scaling(2)), {&on_one_device}); }, {"each of the 2 devices"}));
  EXPECT_TRUE(throws<Error>([&] { run(devices->load(scaling(2)), {&too_small}); }, {"reported a fault"}));
  EXPECT_TRUE(throws<Error>([&] { upload_each(*devices, 2, 2, {{1}}); }, {"2 x 2"}));
}

TEST(Faults, ATimeLimitMustBeANumber) {
  const Variable limit("TIGHTFIT_PLUGIN_TIMEOUT", "soon");
  EXPECT_TRUE(refused([] { fake_devices(); }, "TIGHTFIT_PLUGIN_TIMEOUT"));
}

}  // namespace
}  // namespace tightfit::pjrt
