#pragma once

#include <string_view>

namespace tightfit {

// Throws `Stopped` if `request_stop` has been called since the last time that it did. `activity` ends the message
// "stopped on request while ...". Safe from any thread.
void obey_stop_request(std::string_view activity);
bool stop_is_requested();

// Ends the process, and runs no handler.
[[noreturn]] void exit_at_once(int status);
// From now on, an exit with an error has been explained, and is no plugin's doing.
void declare_the_end_intended();
bool end_is_intended();

}  // namespace tightfit
