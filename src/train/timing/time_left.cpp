#include "train/timing/time_left.h"

#include <algorithm>

#include "run_folder/checkpoints.h"

namespace tightfit {
namespace {

// Steps are watched for this share of their whole time, up to so many seconds.
constexpr double kWatchedShare = 0.2;
constexpr double kMostWatchedSeconds = 30;
// The first step is slow, since it touches new memory and makes kernels. This share of the watched time may be too.
constexpr double kWarmUpShare = 0.1;
// The forecast is due within a minute, and this leaves time to measure some predictions.
constexpr double kLatestSeconds = 57;

// Predicting usually costs this share of its upper bound.
constexpr double kUsualShareOfBound = 0.6;
// This is the speed of an ordinary disk.
constexpr double kGuessedSecondsPerByte = 1 / 300e6;
// This share of the evaluations is expected to improve, and so to write the best weights.
constexpr double kImprovingShare = 0.5;

// Predicting is timed for so long, if it is likely to take more than this share of the time, and ten times as long.
constexpr double kTimingSeconds = 1;
constexpr double kNoticeableShare = 0.1;

// Counts the multiples of `of` from `first` to `last`, both included.
double count_multiples(int64_t of, int64_t first, int64_t last) {
  const int64_t count = last / of - (std::max<int64_t>(first, 1) - 1) / of;
  return static_cast<double>(std::max<int64_t>(count, 0));
}

}  // namespace

void TimeLeft::saw_step(int32_t fold, int64_t step, int64_t tokens, double seconds) {
  work_.folds.erase(work_.folds.begin(), std::ranges::find(work_.folds, fold, &FoldWork::number));
  work_.folds.at(0).steps_done = step;
  const bool is_warm =
      steady_.amount > 0 || (warm_up_.amount > 0 && warm_up_.seconds >= kWarmUpShare * seconds_to_watch());
  (is_warm ? steady_ : warm_up_).add(static_cast<double>(tokens), seconds);
}

void TimeLeft::saw_training_end() {
  FoldWork& fold = work_.folds.front();
  fold.steps = fold.steps_done;
  fold.held_out_tokens = 0;
}

bool TimeLeft::is_known(double seconds_training, const Speeds& speeds) const {
  if (steady_.seconds >= seconds_to_watch() || seconds_in_steps() == 0) return true;
  const FoldWork& fold = work_.folds.front();
  Pauses next;
  add_pauses(fold, fold.steps_done, next);
  return seconds_training + seconds_in(next, speeds) + fold.step_tokens * seconds_per_token() > kLatestSeconds;
}

double TimeLeft::seconds(const Speeds& speeds) const {
  const double all = seconds_in_steps() + seconds_in(all_pauses(), speeds);
  if (work_.save_every) return all;
  const double saving = seconds_in({.saved_bytes = static_cast<double>(work_.checkpoint_bytes)}, speeds);
  const double interval = seconds_between_checkpoints(saving);
  return all < interval ? all : all * (1 + saving / interval);
}

int64_t TimeLeft::tokens_to_time(const Speeds& speeds) const {
  const double each = seconds_per_predicted_token(speeds);
  const double likely = all_pauses().predicted_tokens * each;
  const bool matters = likely > std::max(kNoticeableShare * seconds(speeds), kTimingSeconds / kNoticeableShare);
  return matters && speeds.predicting.seconds < kTimingSeconds ? static_cast<int64_t>(kTimingSeconds / each) + 1 : 0;
}

double TimeLeft::seconds_per_predicted_token(const Speeds& speeds) const {
  return speeds.predicting.seconds_each(kUsualShareOfBound * work_.prediction_share * seconds_per_token());
}

double TimeLeft::seconds_in_steps() const {
  double tokens = 0;
  for (const FoldWork& fold : work_.folds)
    tokens += static_cast<double>(fold.steps - fold.steps_done) * fold.step_tokens;
  return tokens * seconds_per_token();
}

double TimeLeft::seconds_to_watch() const {
  return std::min(kMostWatchedSeconds, kWatchedShare * (steady_.seconds + seconds_in_steps()));
}

// Adds the pauses that follow the fold's latest step, and each later step up to `last_step`.
void TimeLeft::add_pauses(const FoldWork& fold, int64_t last_step, Pauses& pauses) const {
  const auto held_out_tokens = static_cast<double>(fold.held_out_tokens);
  const double evaluations =
      count_multiples(fold.steps_between_evaluations, fold.steps_done, std::min(last_step, fold.steps - 1));
  pauses.predicted_tokens += evaluations * held_out_tokens;
  pauses.saved_bytes += kImprovingShare * evaluations * static_cast<double>(work_.best_weights_bytes);
  if (work_.save_every) {
    pauses.saved_bytes +=
        count_multiples(*work_.save_every, fold.steps_done, last_step) * static_cast<double>(work_.checkpoint_bytes);
  }
  if (last_step < fold.steps) return;
  pauses.predicted_tokens += held_out_tokens + static_cast<double>(work_.predicted_tokens);
  pauses.exported_bytes += static_cast<double>(work_.export_bytes);
}

TimeLeft::Pauses TimeLeft::all_pauses() const {
  Pauses pauses;
  for (const FoldWork& fold : work_.folds) add_pauses(fold, fold.steps, pauses);
  return pauses;
}

// A small checkpoint's time is mostly that of syncing it, which says nothing of a large export's.
double TimeLeft::seconds_in(const Pauses& pauses, const Speeds& speeds) const {
  return pauses.predicted_tokens * seconds_per_predicted_token(speeds) +
         pauses.saved_bytes * speeds.writing.seconds_each(kGuessedSecondsPerByte) +
         pauses.exported_bytes * kGuessedSecondsPerByte;
}

}  // namespace tightfit
