#pragma once

#include <string>
#include <string_view>

#include "base/observer.h"
#include "base/stopwatch.h"

namespace tightfit {

// On standard error, even from a quiet job. Later lines of the message are indented.
void warn(std::string_view message);

// Reports on standard error. On a terminal progress is one line that is redrawn; elsewhere, plain lines at intervals.
class Console : public Observer {
 public:
  explicit Console(bool quiet);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override;

  void fact(std::string_view name, std::string_view value) override;
  void note(std::string_view text) override;
  void warning(std::string_view text) override;
  void progress(const Progress& progress) override;
  void evaluated(std::string_view what, const Metrics& metrics) override;

 private:
  void print_line(std::string_view line);
  void print(std::string_view text);
  void erase_progress();

  bool quiet_;
  bool terminal_;
  bool progress_on_show_ = false;
  Stopwatch since_progress_;
};

}  // namespace tightfit
