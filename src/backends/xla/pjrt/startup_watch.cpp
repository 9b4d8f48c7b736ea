#include "backends/xla/pjrt/startup_watch.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <string>

#include "base/error.h"
#include "base/wording.h"

namespace tightfit::pjrt {
namespace {

constexpr std::array kOurSignals = {SIGINT, SIGTERM, SIGHUP,  SIGQUIT, SIGPIPE, SIGABRT,
                                    SIGILL, SIGTRAP, SIGSEGV, SIGBUS,  SIGFPE};

double time_limit_seconds() {
  constexpr double kDefault = 300;
  constexpr double kLongest = 1e6;
  const char* text = std::getenv("TIGHTFIT_PLUGIN_TIMEOUT");
  if (text == nullptr || *text == '\0') return kDefault;
  char* end = nullptr;
  const double seconds = std::strtod(text, &end);
  if (*end == '\0' && seconds > 0) return std::min(seconds, kLongest);
  refuse("TIGHTFIT_PLUGIN_TIMEOUT: {} is not a time.\nGive a number of seconds above 0.", in_quotes(text));
}

}  // namespace

StartupWatch::StartupWatch(const CrashGuard& guard) : guard_(guard), our_handlers_(kOurSignals) {
  const double seconds = time_limit_seconds();
  timer_ = std::jthread([&guard, seconds, started = started_.get_future()] {
    if (started.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready) return;
    guard.end_process(fmt::format("did not start within {} s", seconds),
                      "End other processes on the device or restart the machine, or allow more seconds with "
                      "TIGHTFIT_PLUGIN_TIMEOUT.");
  });
}

StartupWatch::~StartupWatch() {
  started_.set_value();
  // libtpu's first warnings are harmless, and must not pass for the cause of a later crash.
  guard_.log().clear();
}

}  // namespace tightfit::pjrt
