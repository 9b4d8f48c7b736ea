// What a plugin does to the whole process. Each case runs in a fresh one, and sees all of its standard error.

#include <gtest/gtest.h>
#include <malloc.h>
#include <unistd.h>

#include <csignal>

#include "backends/xla/pjrt/last_words.h"
#include "base/standard_error.h"
#include "base/system.h"
#include "fake_devices.h"
#include "tightfit/process.h"

// This would not link if the library had a definition of its own.
extern "C" void _exit(int status) { tightfit::exit_process(status); }

namespace tightfit::pjrt {
namespace {

using testing::ExitedWithCode;

class HostProgram : public testing::Test {
  // Earlier tests have left plugins' threads behind, which a bare fork would lose.
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  Variable quiet_{"TIGHTFIT_PLUGIN_LOG", nullptr};
};

struct Crashes : HostProgram {
  Crashes() { dedicate_process(); }
};

TEST_F(HostProgram, KeepsItsSignalsAndSeesThePluginsLog) {
  const auto job = [] {
    static_cast<void>(std::signal(SIGABRT, [](int) { std::_Exit(42); }));
    run_fake_job("abort_in_compile");
  };
  EXPECT_EXIT(job(), ExitedWithCode(42), "a harmless warning.*the chip is on fire");
  EXPECT_EXIT(run_fake_job("exit_in_client"), ExitedWithCode(7), "the chip is on fire");
}

#ifndef __SANITIZE_ADDRESS__
// Whether a block below glibc's own threshold gets a mapping of its own, once the library has asked for that.
[[noreturn]] void exit_with_1_if_malloc_is_tuned() {
  keep_large_blocks_off_the_heap();
  const int before = mallinfo().hblks;
  const std::vector<std::string> blocks(64, std::string(size_t{1} << 16U, 'x'));
  std::_Exit(mallinfo().hblks > before ? 1 : 0);
}

TEST_F(HostProgram, KeepsTheSettingsOfMallocUntilItDedicatesTheProcess) {
  EXPECT_EXIT(exit_with_1_if_malloc_is_tuned(), ExitedWithCode(0), "");
  EXPECT_EXIT((dedicate_process(), exit_with_1_if_malloc_is_tuned()), ExitedWithCode(1), "");
}
#endif

constexpr const char* kOneMessage =
    "^error: tpu: the plugin [a-z ]+\\.\n +[^\n]*the chip is on fire\n +Check [^\n]*\n$";

TEST_F(Crashes, AnAbortEndsWithOneMessageAndTheLastWords) {
  for (const char* fault : {"abort_in_initialize", "abort_in_client", "abort_in_compile", "thread_abort_in_launch"}) {
    EXPECT_EXIT(run_fake_job(fault), ExitedWithCode(1), kOneMessage) << fault;
  }
}

TEST_F(Crashes, AnAbortForLackOfMemoryGetsThatStatusAndRemedy) {
  EXPECT_EXIT(run_fake_job("full_abort_in_launch"), ExitedWithCode(3), "RESOURCE_EXHAUSTED\n +End other processes");
}

TEST_F(Crashes, AnExitEndsWithOneMessageToo) {
  EXPECT_EXIT(run_fake_job("exit_in_client"), ExitedWithCode(1), kOneMessage);
  EXPECT_EXIT(run_fake_job("quick_exit_in_compile"), ExitedWithCode(1), kOneMessage);
}

TEST_F(Crashes, SoDoesASegmentationFault) {
#ifdef __SANITIZE_ADDRESS__
  EXPECT_DEATH(run_fake_job("segfault_in_launch"), "AddressSanitizer: SEGV");
#else
  EXPECT_EXIT(run_fake_job("segfault_in_launch"), ExitedWithCode(1), kOneMessage);
#endif
}

TEST_F(Crashes, AnUnknownXlaFlagIsNamed) {
  const Variable flags("XLA_FLAGS", "--xla_misspelt=1");
  EXPECT_EXIT(scaled(*attach(cpu_request(1), 1), 2), ExitedWithCode(1), "^error: xla-cpu: .*--xla_misspelt");
}

TEST_F(Crashes, AStartThatHangsEndsAtTheTimeLimit) {
  const Variable limit("TIGHTFIT_PLUGIN_TIMEOUT", "0.2");
  for (const char* fault : {"hang_in_initialize", "hang_in_client"}) {
    EXPECT_EXIT(run_fake_job(fault), ExitedWithCode(1), "^error: tpu: the plugin did not start within 0.2 s") << fault;
  }
}

TEST_F(Crashes, OneFullDeviceIsReportedWhileTheOthersWaitForIt) {
  const auto job = [] {
    write_to_standard_error(message_of<DoesNotFit>([] { run_fake_job("one_device_full"); }));
    std::_Exit(0);
  };
  EXPECT_EXIT(job(), ExitedWithCode(0), "^tpu: a device is out of memory");
}

TEST_F(Crashes, OurSignalHandlersAreInForceAfterThePluginHasInstalledItsOwn) {
  const auto job = [] {
    const Variable fault("FAKE_PJRT_FAULT", "takes_signals");
    for (const int signal : {SIGINT, SIGTERM}) {
      static_cast<void>(std::signal(signal, [](int) { write_to_standard_error("ours "); }));
    }
    const auto devices = fake_devices();
    for (const int signal : {SIGINT, SIGTERM, SIGABRT}) static_cast<void>(std::raise(signal));
  };
  EXPECT_EXIT(job(), ExitedWithCode(1), "^ours ours error: tpu: the plugin gave up");
}

TEST_F(Crashes, APluginIsNotBlamedOnceItsDevicesAreGone) {
  const auto job = [] {
    run_fake_job("");
    std::abort();
  };
  EXPECT_EXIT(job(), testing::KilledBySignal(SIGABRT), "^$");
}

void talk_around_a_plugin() {
  {
    const auto devices = fake_devices();
    write_to_standard_error("during ");
  }
  static_cast<void>(std::fputs("after", stderr));
  std::_Exit(0);
}

TEST_F(Crashes, ChatterIsHiddenUnlessAskedFor) {
  EXPECT_EXIT(talk_around_a_plugin(), ExitedWithCode(0), "^during after$");
  const Variable loud("TIGHTFIT_PLUGIN_LOG", "1");
  EXPECT_EXIT(talk_around_a_plugin(), ExitedWithCode(0), "a harmless warning\nduring after$");
}

TEST(LastWords, AreTheFatalMessageOrElseTheEndOfTheLog) {
  EXPECT_EQ(last_words("noise\nF0101 1 a.cc:1] why\nmore\n    @ 0x1\n"), "F0101 1 a.cc:1] why\nmore\n");
  EXPECT_EQ(last_words("noise\n2025-01-01 00:00:00.000000: F a.cc:1] why"),
            "2025-01-01 00:00:00.000000: F a.cc:1] why");
  EXPECT_EQ(last_words("noise\nERROR: Unknown flag\n"), "ERROR: Unknown flag\n");
  EXPECT_EQ(last_words("1\n2\n3\n4\n5\n6"), "3\n4\n5\n6");
  EXPECT_EQ(last_words(""), "");
}

}  // namespace
}  // namespace tightfit::pjrt
