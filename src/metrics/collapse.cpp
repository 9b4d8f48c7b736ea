#include "metrics/collapse.h"

#include <cmath>
#include <numeric>

#include "metrics/statistics.h"

namespace tightfit {
namespace {

// These are shares of the labels' standard deviation. Predictions that spread less than the first count as constant. So
// do those below the second, unless their order follows the labels, as in a model that has only begun to learn.
constexpr double kConstantSpread = 0.001;
constexpr double kFaintSpread = 0.02;
// A rank correlation counts from this many standard errors.
constexpr double kSignificance = 3;
// Fewer rows than this may be alike by chance.
constexpr size_t kLeastRowsToJudge = 8;
constexpr size_t kMostRowsJudged = 4096;

double deviation(std::span<const double> values) {
  if (values.empty()) return 0;
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return std::sqrt(sum / count);
}

size_t stride_over(std::span<const uint32_t> rows) { return 1 + rows.size() / kMostRowsJudged; }

// Returns an even sample of the positions in `rows` that have a label for this output.
std::vector<size_t> labelled_places(const Targets& targets, std::span<const uint32_t> rows, size_t output) {
  std::vector<size_t> places;
  for (size_t place = 0; place < rows.size(); place += stride_over(rows)) {
    if (!std::isnan(targets.at(rows[place], output))) places.push_back(place);
  }
  return places;
}

std::vector<double> labels_at(const Targets& targets, std::span<const uint32_t> rows, std::span<const size_t> places,
                              size_t output) {
  std::vector<double> labels;
  labels.reserve(places.size());
  for (const size_t place : places) labels.push_back(targets.at(rows[place], output));
  return labels;
}

}  // namespace

bool labels_differ(const Targets& targets, std::span<const uint32_t> rows) {
  for (size_t output = 0; output < targets.outputs() && rows.size() >= kLeastRowsToJudge; ++output) {
    if (deviation(labels_at(targets, rows, labelled_places(targets, rows, output), output)) > 0) return true;
  }
  return false;
}

bool has_collapsed(const ScoredRows& set, OutputActivation activation) {
  const Targets& targets = set.targets;
  const std::span<const uint32_t> rows = set.rows;
  const size_t stride = stride_over(rows);
  std::vector<double> normalisers;
  for (size_t place = 0; place < rows.size(); place += stride) normalisers.push_back(log_sum_exp(set.logits(place)));
  for (size_t output = 0; output < set.width(); ++output) {
    const std::vector<size_t> places = labelled_places(targets, rows, output);
    const std::vector<double> labels = labels_at(targets, rows, places, output);
    if (deviation(labels) == 0) continue;
    std::vector<double> scores;
    scores.reserve(places.size());
    for (const size_t place : places)
      scores.push_back(score_of(activation, set.logit(place, output), normalisers[place / stride]));
    const double spread = deviation(scores) / deviation(labels);
    const bool follows = spearman(labels, scores) * std::sqrt(static_cast<double>(places.size())) > kSignificance;
    if (spread >= kFaintSpread || (spread >= kConstantSpread && follows)) return false;
  }
  return labels_differ(targets, rows);
}

}  // namespace tightfit
