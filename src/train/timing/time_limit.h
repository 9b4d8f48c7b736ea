// Enforces --max-time, with this machine's speeds as it learns them from the work that it is told of.
#pragma once

#include <cstdint>
#include <optional>

#include "base/stopwatch.h"
#include "tightfit/options.h"
#include "train/timing/speeds.h"

namespace tightfit {

// Describes what is left to do once training stops.
struct ClosingWork {
  int64_t predicted_tokens = 0;
  uint64_t written_bytes = 0;
  double prediction_share = 1;  // the most that predicting a token costs, as a share of training on it
};

class TimeLimit {
 public:
  // The clock starts here. Refuses a time that does not parse.
  explicit TimeLimit(const Checkpointing& options);

  void saw_step(int64_t tokens, double seconds);
  void saw_prediction(int64_t tokens, double seconds) { speeds_.predicting.add(static_cast<double>(tokens), seconds); }
  void saw_writing(uint64_t bytes, double seconds) { speeds_.writing.add(static_cast<double>(bytes), seconds); }

  const Speeds& speeds() const { return speeds_; }
  const std::optional<double>& limit() const { return limit_; }
  // Returns the seconds since the command started.
  double seconds_spent() const { return spent_before_ + clock_.seconds(); }

  // Whether further steps could leave too little time for that work. It is never true before the first step, so that a
  // run that is resumed again and again does end.
  bool is_near(const ClosingWork& work) const;

 private:
  std::optional<double> limit_;
  double spent_before_;
  Stopwatch clock_;
  Speeds speeds_;
  double slow_step_seconds_ = 0;
};

}  // namespace tightfit
