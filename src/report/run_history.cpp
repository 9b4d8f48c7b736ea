#include "report/run_history.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "run_folder/run_log.h"

namespace tightfit {
namespace {

constexpr size_t kMetricPoints = 64;
constexpr double kShortestPauseSeconds = 120;

// The time that a run has been at work. One that was resumed has gaps, and its lines may be out of order.
class WorkClock {
 public:
  // False after a pause.
  bool advance_to(const JsonFields& line) {
    const double time = line.number("time", 0);
    const double step = line.number("seconds", 0);
    const double passed = previous_ ? time - *previous_ : step;
    // An evaluation does not say how long it took, but hardly longer than all the work before it.
    const double expected = line.has("metrics") ? seconds_ : step;
    const bool steady = passed >= 0 && passed <= expected + kShortestPauseSeconds;
    seconds_ += steady ? passed : step;
    previous_ = time;
    return steady;
  }
  double seconds() const { return seconds_; }

 private:
  std::optional<double> previous_;
  double seconds_ = 0;
};

void add_line(RunHistory::Fold& fold, const JsonFields& line) {
  const double step = line.number("step", 0);
  fold.loss.add({step, line.number("loss", NAN)});
  const auto* named = line.json()["metrics"].get_if<Json::Object>();
  if (named == nullptr) return;
  const JsonFields metrics = line.object("metrics");
  for (const auto& [name, value] : *named) {
    fold.metrics.try_emplace(name, kMetricPoints).first->second.add({step, metrics.number(name, NAN)});
  }
}

}  // namespace

void ThinnedCurve::Stretch::absorb(const Stretch& other) {
  sum = {sum.x + other.sum.x, sum.y + other.sum.y};
  peak = std::max(peak, other.peak);
  points += other.points;
}

void ThinnedCurve::add(Point point) {
  if (!std::isfinite(point.x) || !std::isfinite(point.y)) return;
  const Stretch single{point, point.y, 1};
  if (!stretches_.empty() && stretches_.back().points < stride_) {
    stretches_.back().absorb(single);
    return;
  }
  if (stretches_.size() == capacity_) {
    for (size_t i = 0; i < capacity_ / 2; ++i) {
      stretches_[i] = stretches_[2 * i];
      stretches_[i].absorb(stretches_[2 * i + 1]);
    }
    stretches_.resize(capacity_ / 2);
    stride_ *= 2;
  }
  stretches_.push_back(single);
}

std::vector<Point> ThinnedCurve::means() const {
  std::vector<Point> points;
  points.reserve(stretches_.size());
  for (const Stretch& stretch : stretches_) {
    const auto count = static_cast<double>(stretch.points);
    points.push_back({stretch.sum.x / count, stretch.sum.y / count});
  }
  return points;
}

std::vector<Point> ThinnedCurve::peaks() const {
  std::vector<Point> points = means();
  for (size_t i = 0; i < points.size(); ++i) points[i].y = stretches_[i].peak;
  return points;
}

RunHistory read_history(const Path& log) {
  RunHistory history;
  WorkClock clock;
  read_log(log, [&](const JsonFields& line, const std::string& /*text*/) {
    if (!clock.advance_to(line)) ++history.pauses;
    history.memory.add({clock.seconds(), line.number("host_bytes", NAN)});
    const int64_t fold = line.integer("fold", 0);
    if (history.folds.size() < RunHistory::kMostFolds || history.folds.contains(fold)) {
      add_line(history.folds[fold], line);
    } else {
      history.has_more_folds = true;
    }
  });
  return history;
}

}  // namespace tightfit
