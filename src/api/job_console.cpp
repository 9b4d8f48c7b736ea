#include "api/job_console.h"

#include <fmt/format.h>

#include <atomic>

#include "tightfit/tightfit.h"

namespace tightfit {
namespace {

std::atomic<bool>& stop_requested() {
  static constinit std::atomic<bool> requested = false;
  return requested;
}

}  // namespace

void request_stop() { stop_requested() = true; }

void JobConsole::progress(const Progress& progress) {
  if (stop_requested().exchange(false)) {
    throw Stopped(
        fmt::format("stopped on request while {}, after {} {}.", progress.activity, progress.unit, progress.done));
  }
  Console::progress(progress);
}

}  // namespace tightfit
