#pragma once

#include <string_view>

namespace tightfit {

// Throws `Stopped` if `request_stop` has been called since the last time that it did. `activity` ends the message
// "stopped on request while ...". Safe from any thread.
void obey_stop_request(std::string_view activity);
bool stop_is_requested();

}  // namespace tightfit
