#include "tuning/thresholds.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "metrics/confusion_counts.h"

namespace tightfit {
namespace {

constexpr double kPlainThreshold = 0.5;
// Labels that share a metric settle within a few rounds.
constexpr int kMostRounds = 20;

struct Answer {
  float probability;
  uint32_t row : 31;
  uint32_t is_yes : 1;
};

// Returns the rows that have this label, from the likeliest down.
std::vector<Answer> answers_of(const ScoredRows& set, size_t output) {
  const Decisions reader(set.scheme());
  std::vector<Answer> answers;
  answers.reserve(set.height());
  for (uint32_t row = 0; row < set.height(); ++row) {
    if (std::isnan(set.target(row, output))) continue;
    const bool is_yes =
        set.scheme().has_one_class() ? set.true_class(row) == 1 : set.target(row, output) >= kLeastPositive;
    answers.push_back({static_cast<float>(reader.score(set.logits(row), output)), row, is_yes});
  }
  std::ranges::sort(answers, std::greater{}, &Answer::probability);
  return answers;
}

Confusion counts_at(std::span<const Answer> answers, double threshold) {
  Confusion counts;
  for (const Answer& answer : answers) counts.add(answer.is_yes, answer.probability >= threshold);
  return counts;
}

using Measure = double (*)(const Confusion&);

Measure measure_of(std::string_view metric, const LabelScheme& labels) {
  const Measure accuracy = [](const Confusion& one) { return (one.hits + one.of_the_rest().hits) / one.rows; };
  if (metric == "accuracy" || (metric == "f1_micro" && labels.has_one_class())) return accuracy;
  if (metric == "mcc")
    return [](const Confusion& one) { return matthews_correlation(std::array{one, one.of_the_rest()}); };
  if (metric == "qwk") {
    return [](const Confusion& one) {
      const double by_chance = one.actual * (one.rows - one.predicted) + one.predicted * (one.rows - one.actual);
      return 1 - one.rows * (one.actual + one.predicted - 2 * one.hits) / by_chance;
    };
  }
  if (metric == "f1_macro" && labels.has_one_class())
    return [](const Confusion& one) { return std::midpoint(one.f1(), one.of_the_rest().f1()); };
  return [](const Confusion& one) { return one.f1(); };
}

// `others` are added to the label's own counts. Among equally good thresholds, it takes the nearest to `present`.
double best_threshold(std::span<const Answer> answers, Measure measure, const Confusion& others, double present) {
  Confusion counts = counts_at(answers, present);
  if (counts.actual == 0 || counts.actual == counts.rows) return present;
  double best = measure(counts.plus(others));
  double chosen = present;
  counts.predicted = counts.hits = 0;
  for (size_t taken = 0; taken <= answers.size(); ++taken) {
    const double above = taken == 0 ? 1 : answers[taken - 1].probability;
    const double below = taken == answers.size() ? 0 : answers[taken].probability;
    if (above > below || taken == answers.size()) {
      const double value = measure(counts.plus(others));
      const double threshold = std::midpoint(below, above);
      if (value > best || (value == best && std::abs(threshold - present) < std::abs(chosen - present))) {
        best = value;
        chosen = threshold;
      }
    }
    ++counts.predicted;
    counts.hits += taken < answers.size() && answers[taken].is_yes ? 1 : 0;
  }
  return chosen;
}

// Micro F1 and the accuracy of whole rows do not part into a score for each label. So each label in turn gets its best
// threshold beside the others', until none moves.
void settle_jointly(const ScoredRows& set, std::string_view metric, std::vector<Cuts>& cuts) {
  const bool pools = metric == "f1_micro";
  std::vector<Confusion> counts(cuts.size());
  std::vector<int32_t> mistakes(set.height());
  const auto count = [&](std::span<const Answer> answers, size_t output, int32_t sign) {
    const double threshold = cuts[output].points[0];
    counts[output] = sign > 0 ? counts_at(answers, threshold) : Confusion{};
    for (const Answer& answer : answers)
      mistakes[answer.row] += (answer.probability >= threshold) != static_cast<bool>(answer.is_yes) ? sign : 0;
  };
  for (size_t output = 0; output < cuts.size(); ++output) count(answers_of(set, output), output, 1);
  for (size_t turn = 0, unmoved = 0; unmoved < cuts.size() && turn < kMostRounds * cuts.size(); ++turn) {
    const size_t output = turn % cuts.size();
    const std::vector<Answer> answers = answers_of(set, output);
    count(answers, output, -1);
    Confusion others;
    for (size_t other = 0; pools && other < counts.size(); ++other) others = others.plus(counts[other]);
    // Only a row that the other labels have right can become right as a whole.
    std::vector<Answer> open = answers;
    if (!pools) std::erase_if(open, [&](const Answer& answer) { return mistakes[answer.row] > 0; });
    double& threshold = cuts[output].points[0];
    const double next = best_threshold(open, measure_of(metric, set.scheme()), others, threshold);
    unmoved = std::exchange(threshold, next) == next ? unmoved + 1 : 1;
    count(answers, output, 1);
  }
}

}  // namespace

std::vector<Cuts> best_thresholds(const ScoredRows& set, std::string_view metric) {
  std::vector<Cuts> cuts(Decisions(set.scheme()).outputs(), {{kPlainThreshold}, {0, 1}});
  if (cuts.size() > 1 && (metric == "f1_micro" || metric == "accuracy")) {
    settle_jointly(set, metric, cuts);
    return cuts;
  }
  for (size_t output = 0; output < cuts.size(); ++output)
    cuts[output].points[0] =
        best_threshold(answers_of(set, output), measure_of(metric, set.scheme()), {}, kPlainThreshold);
  return cuts;
}

std::vector<double> scores_at(const ScoredRows& set, std::string_view metric, size_t output,
                              std::span<const double> thresholds) {
  const std::vector<Answer> answers = answers_of(set, output);
  Confusion counts = counts_at(answers, 0);
  auto lowest = answers.rbegin();
  std::vector<double> scores;
  for (const double threshold : thresholds) {
    for (; lowest != answers.rend() && lowest->probability < threshold; ++lowest) {
      --counts.predicted;
      counts.hits -= lowest->is_yes;
    }
    scores.push_back(measure_of(metric, set.scheme())(counts));
  }
  return scores;
}

}  // namespace tightfit
