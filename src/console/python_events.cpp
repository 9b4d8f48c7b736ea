#include "console/python_events.h"

#include <utility>

#include "base/standard_error.h"
#include "base/variables.h"

namespace tightfit {

bool python_listens() {
  static const bool listens = variable("TIGHTFIT_EVENTS").has_value();
  return listens;
}

void tell_python(std::string_view kind, Json content) {
  Json event;
  event.set(kind, std::move(content));
  write_to_standard_error('\x1e' + event.dump() + '\n');
}

}  // namespace tightfit
