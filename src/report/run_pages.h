#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <optional>

#include "base/json.h"
#include "base/observer.h"
#include "report/event_file.h"
#include "run_folder/run_folder.h"
#include "train/resume/run_reporter.h"

namespace tightfit {

// `report.html`, and the events that TensorBoard reads. A fault in them is only a warning: the run matters more.
class RunPages final : public RunReporter {
 public:
  // The run's tables have just been read: one that changes from now on is not quoted.
  explicit RunPages(Observer& observer) : observer_(observer) {}

  void fold_begins(const RunFolder& out, int32_t fold) override;
  void logged(const JsonFields& line) override;
  void conclude(const RunFolder& out, const RunFindings& findings) override;

 private:
  void give_up_events(const std::exception& fault);

  Observer& observer_;
  std::chrono::system_clock::time_point read_at_ = std::chrono::system_clock::now();
  std::optional<EventFile> events_;
};

}  // namespace tightfit
