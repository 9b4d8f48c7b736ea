#include "base/stop.h"

#include <fmt/format.h>

#include <atomic>

#include "tightfit/tightfit.h"

namespace tightfit {
namespace {

constinit std::atomic<bool> stop_requested = false;

}  // namespace

void request_stop() { stop_requested = true; }

bool stop_is_requested() { return stop_requested; }

void obey_stop_request(std::string_view activity) {
  if (stop_requested.exchange(false)) throw Stopped(fmt::format("stopped on request while {}.", activity));
}

}  // namespace tightfit
