#include "console/console.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "base/sizes.h"
#include "base/standard_error.h"
#include "base/system.h"
#include "base/wording.h"
#include "console/formats.h"
#include "console/python_events.h"
#include "console/wrapping.h"
#include "ranks/ranks.h"
#include "tightfit/messages.h"

namespace tightfit {
namespace {

constexpr double kRedrawSeconds = 0.1;
constexpr double kPlainLineSeconds = 20;

bool stderr_is_terminal() {
  const char* kind = std::getenv("TERM");
  return isatty(standard_error()) == 1 && (kind == nullptr || std::string_view(kind) != "dumb");
}

// A line that wrapped could not be redrawn.
std::string_view fitted_to_terminal(std::string_view line) {
  line = line.substr(0, terminal_width(standard_error()).value_or(line.size() + 1) - 1);
  return line.substr(0, valid_utf8_prefix(line));
}

Json as_event(const Progress& progress) {
  return Json::Object{{"activity", progress.activity},
                      {"unit", progress.unit},
                      {"done", progress.done},
                      {"total", progress.total},
                      {"loss", progress.loss ? Json(*progress.loss) : Json()},
                      {"memory", format_bytes(resident_bytes())}};
}

}  // namespace

void warn(std::string_view message) {
  if (is_later_rank()) return;
  if (python_listens()) return tell_python("warning", message);
  write_to_standard_error(labelled("warning", message));
}

Console::Console(bool quiet) : quiet_(quiet || is_later_rank()), terminal_(stderr_is_terminal()) {}

Console::~Console() { erase_progress(); }

void Console::fact(std::string_view name, std::string_view value) {
  if (!quiet_) print(fact_line(name, value, terminal_width(standard_error())));
}

void Console::note(std::string_view text) { fact("note", text); }

void Console::warning(std::string_view text) {
  erase_progress();
  warn(text);
}

void Console::evaluated(std::string_view what, const Metrics& metrics) {
  print_line(fmt::format("{}  {}", what, format_metrics(metrics)));
}

void Console::progress(const Progress& progress) {
  const bool first_step = progress.loss && progress.done == 1;
  const bool last_step = progress.loss && progress.done == progress.total;
  const bool due = since_progress_.seconds() >= (terminal_ || python_listens() ? kRedrawSeconds : kPlainLineSeconds);
  if (quiet_ || !(due || first_step || last_step)) return;
  since_progress_ = {};
  if (python_listens()) return tell_python("progress", as_event(progress));
  const std::string line = format_progress(progress, resident_bytes());
  if (terminal_ && !last_step) {
    write_to_standard_error(fmt::format("\r{}\x1b[K", fitted_to_terminal(printable(line))));
    progress_on_show_ = true;
  } else {
    print_line(line);
  }
}

void Console::print_line(std::string_view line) {
  if (!quiet_) print(wrapped(printable(line), 2, terminal_width(standard_error())) + '\n');
}

void Console::print(std::string_view text) {
  erase_progress();
  write_to_standard_error(text);
}

void Console::erase_progress() {
  if (progress_on_show_) write_to_standard_error("\r\x1b[K");
  progress_on_show_ = false;
}

}  // namespace tightfit
