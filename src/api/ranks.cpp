#include "tightfit/ranks.h"

#include "base/standard_error.h"
#include "console/python_events.h"
#include "ranks/ranks.h"
#include "tightfit/messages.h"
#include "tightfit/tightfit.h"

namespace tightfit {

void join_ranks(std::string_view command) {
  // In that case the launcher has started the user's Python program, which has its own use for its ranks.
  if (python_listens()) return;
  Ranks* ranks = Ranks::join([](std::string_view message) { write_to_standard_error(error_text(message)); });
  if (ranks == nullptr) return;
  ranks->require_same("its version", version());
  // The Python command may have failed on this rank alone, and has no command to compare then.
  if (!command.empty()) ranks->require_same("its command", command);
}

bool is_first_rank() { return !is_later_rank(); }

}  // namespace tightfit
