#include "tightfit/messages.h"

#include <cstdio>

#include "base/standard_error.h"
#include "console/formats.h"
#include "console/python_events.h"
#include "ranks/ranks.h"
#include "tightfit/tightfit.h"

namespace tightfit {
namespace {

int show_own_answer(int status, std::string_view output, std::string_view error) {
  if (python_listens()) {
    tell_python("answer", Json::Object{{"status", status}, {"output", output}, {"error", error}});
    return status;
  }
  if ((!output.empty() && std::fwrite(output.data(), output.size(), 1, stdout) != 1) || std::fflush(stdout) != 0) {
    error = "standard output cannot be written.";
    status = 1;
  }
  if (status != 0) write_to_standard_error(error_text(error));
  return status;
}

}  // namespace

std::string error_text(std::string_view message) { return labelled("error", message); }

int show_answer(int status, std::string_view output, std::string_view error) {
  Ranks* ranks = Ranks::joined();
  if (ranks == nullptr) return show_own_answer(status, output, error);
  ranks->watch().conclude(status, error, [&] { return show_own_answer(status, output, error); });
  return 0;
}

std::string_view version() { return TIGHTFIT_VERSION; }

}  // namespace tightfit
