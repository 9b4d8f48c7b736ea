// Formats the figures of a table for people.
#pragma once

#include <span>
#include <string>

namespace tightfit {

// Gives figures that are compared with each other one notation and one number of decimals.
class FigureFormat {
 public:
  // A NaN or an infinity among the values has no say.
  explicit FigureFormat(std::span<const double> values);

  std::string operator()(double value) const;

 private:
  bool has_exponent_ = false;
  int decimals_ = 4;
};

inline std::string format_figure(double value) { return FigureFormat({&value, 1})(value); }

}  // namespace tightfit
