#include "base/stop.h"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "tightfit/tightfit.h"

namespace tightfit {
namespace {

constinit std::atomic<bool> stop_requested = false;
constinit std::atomic<bool> end_intended = false;

}  // namespace

void request_stop() { stop_requested = true; }

bool stop_is_requested() { return stop_requested; }

void obey_stop_request(std::string_view activity) {
  if (stop_requested.exchange(false)) throw Stopped(fmt::format("stopped on request while {}.", activity));
}

void exit_at_once(int status) {
  while (true) syscall(SYS_exit_group, status);
}

void declare_the_end_intended() { end_intended = true; }

bool end_is_intended() { return end_intended; }

}  // namespace tightfit
