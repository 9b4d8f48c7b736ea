#include "console/python_events.h"

#include <utility>

#include "base/standard_error.h"
#include "tightfit/launch_manifest.h"

namespace tightfit {

bool python_listens() { return launch_manifest().python_listens; }

void tell_python(std::string_view kind, Json content) {
  Json event;
  event.set(kind, std::move(content));
  write_to_standard_error('\x1e' + event.dump() + '\n');
}

}  // namespace tightfit
