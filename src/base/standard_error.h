// The user's standard error, which is not descriptor 2 while a talkative library is being kept quiet.
#pragma once

#include <string_view>

namespace tightfit {

int standard_error();
// Safe in a signal handler. A job goes on when nobody can hear it, so this never fails.
void write_to_standard_error(std::string_view text);

// While it lives, whatever is written to descriptor 2 goes to `destination`. There is at most one at a time.
class DivertedStandardError {
 public:
  explicit DivertedStandardError(int destination);
  DivertedStandardError(const DivertedStandardError&) = delete;
  DivertedStandardError& operator=(const DivertedStandardError&) = delete;
  ~DivertedStandardError();
};

}  // namespace tightfit
