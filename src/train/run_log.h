#pragma once

#include <cstdint>
#include <fstream>
#include <optional>

#include "base/json.h"
#include "tightfit/results.h"

namespace tightfit {

struct StepEntry {
  int64_t step = 0;  // from 1
  double loss = 0;
  double rate = 0;
  double gradient_norm = 0;
  int64_t tokens = 0;
  double seconds = 0;
  std::optional<double> loss_scale;  // under f16
};

// `log.jsonl`. Each line is written at once, so the file can be followed and outlives a crash.
class RunLog {
 public:
  explicit RunLog(Path path);

  void add_step(const StepEntry& entry);
  void add_evaluation(int64_t step, const Metrics& metrics);

 private:
  void add(const Json& line);

  Path path_;
  std::ofstream file_;
};

}  // namespace tightfit
