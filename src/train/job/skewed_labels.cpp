#include "train/job/skewed_labels.h"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "base/wording.h"

namespace tightfit {
namespace {

// Just above the exponential distribution's, which is 2.
constexpr double kHeavySkew = 2.5;
constexpr size_t kLeastLabelsJudged = 30;
constexpr size_t kMostLabelsJudged = 8192;

double skewness(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  double cubes = 0;
  for (const double value : values) {
    squares += (value - mean) * (value - mean);
    cubes += (value - mean) * (value - mean) * (value - mean);
  }
  return squares > 0 ? cubes / count / std::pow(squares / count, 1.5) : 0;
}

// Of an even sample of one column. It is 0 unless the logarithm would take a third of it away, as it does not from
// labels that are all tiny or nearly all the same.
double curable_skewness(const Targets& targets, size_t output) {
  const size_t labelled = targets.rows() - static_cast<size_t>(targets.column(output).missing);
  std::vector<double> labels;
  for (size_t row = 0; row < targets.rows(); row += 1 + labelled / kMostLabelsJudged) {
    if (const float label = targets.label(row, output); !std::isnan(label)) labels.push_back(label);
  }
  if (labels.size() < kLeastLabelsJudged) return 0;
  const double before = skewness(labels);
  for (double& label : labels) label = std::log1p(label);
  return 3 * skewness(labels) < 2 * before ? before : 0;
}

}  // namespace

std::string on_skewed_labels(const Targets& targets) {
  const LabelScheme& scheme = targets.scheme();
  if (scheme.task != Task::regression || scheme.transform != LabelTransform::none) return "";
  size_t skewed = 0;
  size_t worst = 0;
  double most = 0;
  for (size_t output = 0; output < targets.outputs(); ++output) {
    if (targets.column(output).lowest < 0) return "";
    const double skew = curable_skewness(targets, output);
    skewed += skew >= kHeavySkew ? 1 : 0;
    if (skew <= most) continue;
    most = skew;
    worst = output;
  }
  if (skewed == 0) return "";
  return fmt::format(
      "{} heavily skewed, so a few large values will rule the loss: {} goes up to {:.6g}, with a skewness of "
      "{:.1f}.\nTry --label-transform log1p. The predictions will still be in the labels' own unit.",
      targets.outputs() == 1
          ? "the labels are"
          : fmt::format("{} of the {} targets {}", skewed, targets.outputs(), skewed == 1 ? "is" : "are"),
      in_quotes(scheme.columns[worst]), targets.column(worst).highest, most);
}

}  // namespace tightfit
