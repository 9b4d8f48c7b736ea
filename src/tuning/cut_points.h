// Finds the cut points that give ordered grades the highest quadratic weighted kappa.
#pragma once

#include <span>

#include "metrics/decisions.h"

namespace tightfit {

// The search takes time and memory for each grade, and with more than these, rounding loses little.
inline constexpr size_t kMostGrades = 64;

struct GradedScore {
  float score;
  float grade;
};

// Sorts the rows, of which there is at least one. The result is the exact optimum, and has the grades that occur.
Cuts best_cut_points(std::span<GradedScore> rows);

}  // namespace tightfit
