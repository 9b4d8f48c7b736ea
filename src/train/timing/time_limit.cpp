#include "train/timing/time_limit.h"

#include <algorithm>

#include "base/error.h"
#include "base/sizes.h"
#include "base/wording.h"

namespace tightfit {
namespace {

// Until a write has been timed, the disk is taken to be a slow network one.
constexpr double kSlowSecondsPerByte = 1 / 100e6;
constexpr double kSafetyFactor = 1.25;
// This share of the limit, up to so many seconds, is kept for the tables, the report and the process's end.
constexpr double kSpareShare = 0.05;
constexpr double kMostSpareSeconds = 120;
// The time of the slowest step is multiplied by this at each later step.
constexpr double kForgetting = 0.9;

}  // namespace

TimeLimit::TimeLimit(const Checkpointing& options) : spent_before_(options.seconds_spent) {
  if (options.max_time.empty()) return;
  limit_ = parse_duration(options.max_time);
  if (!limit_ || *limit_ <= 0)
    refuse("--max-time: {} is not a length of time.\nWrite it like 90s, 45m or 8h30m.", in_quotes(options.max_time));
}

void TimeLimit::saw_step(int64_t tokens, double seconds) {
  speeds_.training.add(static_cast<double>(tokens), seconds);
  slow_step_seconds_ = std::max(seconds, kForgetting * slow_step_seconds_);
}

bool TimeLimit::is_near(const ClosingWork& work) const {
  if (!limit_ || speeds_.training.amount == 0) return false;
  const double predicting = static_cast<double>(work.predicted_tokens) *
                            speeds_.predicting.seconds_each(work.prediction_share * speeds_.training.seconds_each(0));
  const double writing = static_cast<double>(work.written_bytes) * speeds_.writing.seconds_each(kSlowSecondsPerByte);
  // One step may be running, and one more would be started.
  const double needed = kSafetyFactor * (2 * slow_step_seconds_ + predicting + writing);
  return seconds_spent() + needed + std::min(kSpareShare * *limit_, kMostSpareSeconds) >= *limit_;
}

}  // namespace tightfit
