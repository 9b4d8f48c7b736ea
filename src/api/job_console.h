// Declares the console of a public job, on which every report of progress is also a chance to obey `request_stop`.
#pragma once

#include "console/console.h"

namespace tightfit {

class JobConsole : public Console {
 public:
  using Console::Console;
  void progress(const Progress& progress) override;
};

}  // namespace tightfit
