#pragma once

#include "console/console.h"

namespace tightfit {

// The console of a public job: every report of progress is also a chance to obey `request_stop`.
class JobConsole final : public Console {
 public:
  using Console::Console;
  void progress(const Progress& progress) override;
};

}  // namespace tightfit
