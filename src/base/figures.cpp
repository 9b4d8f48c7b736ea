#include "base/figures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tightfit {

FigureFormat::FigureFormat(std::span<const double> values) {
  double largest = 0;
  double smallest = INFINITY;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    largest = std::max(largest, std::abs(value));
    smallest = std::min(smallest, std::abs(value));
  }
  if (largest == 0) return;
  if (largest < 1e-7 || largest >= 1e7) {
    has_exponent_ = true;
  } else if (largest < 1e-3) {
    // This leaves three significant digits.
    decimals_ = 2 - static_cast<int>(std::floor(std::log10(largest)));
  } else if (smallest >= 10) {
    decimals_ = smallest < 1000 ? 2 : 0;
  }
}

std::string FigureFormat::operator()(double value) const {
  return has_exponent_ ? fmt::format("{:.2e}", value) : fmt::format("{:.{}f}", value, decimals_);
}

}  // namespace tightfit
