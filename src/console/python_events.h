// This file sends events to the Python package, if the process is its child. An event is a line on standard error:
// the record separator, which no other message can hold, and a JSON object with one key.
#pragma once

#include <string_view>

#include "base/json.h"

namespace tightfit {

bool python_listens();
void tell_python(std::string_view kind, Json content);

}  // namespace tightfit
