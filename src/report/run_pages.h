#pragma once

#include <string>

#include "train/run_reporter.h"

namespace tightfit {

// `report.html`, and the events that TensorBoard reads.
class RunPages final : public RunReporter {
 public:
  // `command` reproduces the run.
  explicit RunPages(std::string command) : command_(std::move(command)) {}

  void fold_begins(const RunFolder& /*out*/, int32_t /*fold*/) override {}
  void logged(const JsonFields& /*line*/) override {}
  void conclude(const RunFolder& /*out*/, const RunFindings& /*findings*/) override {}

 private:
  std::string command_;
};

}  // namespace tightfit
