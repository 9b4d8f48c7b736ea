#include "metrics/collapse.h"

#include <algorithm>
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

// Gives `visit` a sample of the labels and the scores of each output whose labels differ, until it returns false.
template <class Visit>
void each_judged_output(const ScoredRows& set, OutputActivation activation, const Visit& visit) {
  const size_t stride = stride_over(set.rows);
  std::vector<double> normalisers;
  for (size_t place = 0; place < set.rows.size(); place += stride)
    normalisers.push_back(log_sum_exp(set.logits(place)));
  for (size_t output = 0; output < set.width(); ++output) {
    const std::vector<size_t> places = labelled_places(set.targets, set.rows, output);
    const std::vector<double> labels = labels_at(set.targets, set.rows, places, output);
    if (deviation(labels) == 0) continue;
    std::vector<double> scores;
    scores.reserve(places.size());
    for (const size_t place : places)
      scores.push_back(score_of(activation, set.logit(place, output), normalisers[place / stride]));
    if (!visit(labels, scores)) return;
  }
}

// Returns the rank correlation in standard errors, or 0 if the scores are all the same.
double significance_of(std::span<const double> labels, std::span<const double> scores) {
  const double correlation = spearman(labels, scores);
  return std::isnan(correlation) ? 0 : correlation * std::sqrt(static_cast<double>(labels.size()));
}

}  // namespace

bool labels_differ(const Targets& targets, std::span<const uint32_t> rows) {
  for (size_t output = 0; output < targets.outputs() && rows.size() >= kLeastRowsToJudge; ++output) {
    if (deviation(labels_at(targets, rows, labelled_places(targets, rows, output), output)) > 0) return true;
  }
  return false;
}

bool has_collapsed(const ScoredRows& set, OutputActivation activation) {
  bool varies = false;
  each_judged_output(set, activation, [&](std::span<const double> labels, std::span<const double> scores) {
    const double spread = deviation(scores) / deviation(labels);
    varies = spread >= kFaintSpread || (spread >= kConstantSpread && significance_of(labels, scores) > kSignificance);
    return !varies;
  });
  return !varies && labels_differ(set.targets, set.rows);
}

bool are_all_alike(const Outputs& logits) {
  const auto alike = [](float a, float b) { return std::abs(a - b) <= 1e-6F * std::max(std::abs(a), std::abs(b)); };
  for (size_t row = 1; row < logits.rows(); ++row) {
    if (!std::ranges::equal(logits.row(row), logits.row(0), alike)) return false;
  }
  return true;
}

bool follows_labels(const ScoredRows& set, OutputActivation activation) {
  constexpr double kMostOutputsJudged = 256;
  double sum = 0;
  double outputs = 0;
  each_judged_output(set, activation, [&](std::span<const double> labels, std::span<const double> scores) {
    sum += significance_of(labels, scores);
    return ++outputs < kMostOutputsJudged;
  });
  return sum > kSignificance * std::sqrt(outputs);
}

}  // namespace tightfit
