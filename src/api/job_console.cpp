#include "api/job_console.h"

#include <fmt/format.h>

#include "base/stop.h"

namespace tightfit {

void JobConsole::progress(const Progress& progress) {
  if (stop_is_requested())
    obey_stop_request(fmt::format("{}, after {} {}", progress.activity, progress.unit, progress.done));
  Console::progress(progress);
}

}  // namespace tightfit
