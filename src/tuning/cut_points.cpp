#include "tuning/cut_points.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace tightfit {
namespace {

// Kappa is one less the ratio of two sums over the rows: the squared steps between a row's grade and the one that it is
// given, and the mean of those over all the rows' grades.
class KappaSearch {
 public:
  // The rows are sorted, and their grades are steps from 0.
  KappaSearch(std::span<const GradedScore> rows, size_t steps)
      : rows_(rows), by_chance_(steps), rises_((rows.size() + 1) * steps) {
    std::vector<double> shares(steps);
    for (const GradedScore& row : rows) shares[static_cast<size_t>(row.grade)] += 1 / static_cast<double>(rows.size());
    for (size_t step = 0; step < steps; ++step) {
      for (size_t other = 0; other < steps; ++other)
        by_chance_[step] += shares[other] * miss(static_cast<double>(other), step);
    }
  }

  // Returns the first row of each step after the lowest, such that the first sum less `ratio` times the second is
  // least.
  std::vector<size_t> cheapest_starts(double ratio) {
    const size_t steps = by_chance_.size();
    std::vector<double> least(steps);  // of the rows so far, if the last has this step or a lower one
    for (size_t row = 0; row <= rows_.size(); ++row) {
      const bool can_cut = row == 0 || row == rows_.size() || rows_[row].score > rows_[row - 1].score;
      for (size_t step = 1; step < steps; ++step) {
        const bool rises = can_cut && least[step - 1] <= least[step];
        rises_[row * steps + step] = rises;
        if (rises) least[step] = least[step - 1];
      }
      for (size_t step = 0; row < rows_.size() && step < steps; ++step)
        least[step] += miss(rows_[row].grade, step) - ratio * by_chance_[step];
    }
    std::vector<size_t> starts(steps - 1);
    for (size_t row = rows_.size(), step = steps - 1; step > 0;) {
      if (rises_[row * steps + step])
        starts[--step] = row;
      else
        --row;
    }
    return starts;
  }

  double ratio_of(std::span<const size_t> starts) const {
    double observed = 0;
    double expected = 0;
    for (size_t row = 0, step = 0; row < rows_.size(); ++row) {
      while (step < starts.size() && starts[step] <= row) ++step;
      observed += miss(rows_[row].grade, step);
      expected += by_chance_[step];
    }
    return observed / expected;
  }

 private:
  static double miss(double grade, size_t step) {
    return (grade - static_cast<double>(step)) * (grade - static_cast<double>(step));
  }

  std::span<const GradedScore> rows_;
  std::vector<double> by_chance_;
  std::vector<bool> rises_;
};

}  // namespace

Cuts best_cut_points(std::span<GradedScore> rows) {
  Cuts cuts;
  for (const GradedScore& row : rows) {
    const auto place = std::ranges::lower_bound(cuts.grades, row.grade);
    if (place == cuts.grades.end() || *place != row.grade) cuts.grades.insert(place, row.grade);
  }
  if (cuts.grades.size() == 1) return cuts;
  for (GradedScore& row : rows)
    row.grade = static_cast<float>(std::ranges::lower_bound(cuts.grades, row.grade) - cuts.grades.begin());
  std::ranges::sort(rows, {}, &GradedScore::score);

  // This is Dinkelbach's method for a ratio, which ends within a few rounds.
  KappaSearch search(rows, cuts.grades.size());
  std::vector<size_t> best = search.cheapest_starts(1);
  for (double ratio = search.ratio_of(best);;) {
    std::vector<size_t> starts = search.cheapest_starts(ratio);
    const double next = search.ratio_of(starts);
    if (next >= ratio) break;
    ratio = next;
    best = std::move(starts);
  }
  for (const size_t start : best) {
    const double below = start == 0 ? rows.front().score - 2.0 : rows[start - 1].score;
    cuts.points.push_back(std::midpoint(below, start == rows.size() ? rows.back().score + 2.0 : rows[start].score));
  }
  return cuts;
}

}  // namespace tightfit
