#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "charts/chart.h"

namespace tightfit {

// Any number of points in bounded memory: whenever it is full, neighbours merge.
class ThinnedCurve {
 public:
  // `capacity` is even.
  explicit ThinnedCurve(size_t capacity) : capacity_(capacity) {}

  // Ignores a point that is not finite.
  void add(Point point);
  // How many points each of those below stands for; the last may stand for fewer.
  int64_t stride() const { return stride_; }
  std::vector<Point> means() const;
  std::vector<Point> peaks() const;

 private:
  struct Stretch {
    Point sum;
    double peak = 0;
    int64_t points = 0;

    void absorb(const Stretch& other);
  };

  size_t capacity_;
  int64_t stride_ = 1;
  std::vector<Stretch> stretches_;
};

// What a log says, thinned for drawing.
struct RunHistory {
  static constexpr size_t kMostFolds = 20;

  struct Fold {
    ThinnedCurve loss{160};  // by step, as are the metrics
    std::map<std::string, ThinnedCurve> metrics;
  };

  std::map<int64_t, Fold> folds;  // the first ones in the log
  bool has_more_folds = false;
  ThinnedCurve memory{400};  // bytes by seconds, which do not count the pauses
  int64_t pauses = 0;
};

RunHistory read_history(const Path& log);

}  // namespace tightfit
