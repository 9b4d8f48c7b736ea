#include "tuning/decision_tuning.h"

#include <cmath>

#include <set>

#include <fmt/format.h>
#include "tuning/cut_points.h"
#include "tuning/parts.h"
#include "tuning/thresholds.h"

namespace tightfit {
namespace {

double true_grade(const ScoredRows& set, const Decisions& reader, size_t row, size_t output) {
  return set.scheme().has_one_class() ? reader.grade_of_class(set.true_class(row)) : set.label(row, output);
}

Cuts cut_points_of(const ScoredRows& set, const Decisions& reader, size_t output) {
  std::vector<GradedScore> rows;
  rows.reserve(set.height());
  for (size_t row = 0; row < set.height(); ++row) {
    if (std::isnan(set.label(row, output))) continue;
    rows.push_back({static_cast<float>(reader.score(set.logits(row), output)),
                    static_cast<float>(true_grade(set, reader, row, output))});
  }
  return rows.empty() ? Cuts{{}, {set.scheme().grades.at(output)[0]}} : best_cut_points(rows);
}

}  // namespace

bool can_tune(const ScoredRows& set, std::string_view metric) {
  const LabelScheme& labels = set.scheme();
  if (!can_tune_decisions(labels, metric) || labels.classes.size() > kMostGrades) return false;
  for (size_t output = 0; labels.are_amounts() && output < set.width(); ++output) {
    std::set<double> grades;
    for (size_t row = 0; row < set.height() && grades.size() <= kMostGrades; ++row) {
      if (!std::isnan(set.label(row, output))) grades.insert(set.label(row, output));
    }
    if (grades.empty() || grades.size() > kMostGrades) return false;
  }
  return true;
}

Decisions fit_decisions(const ScoredRows& set, std::string_view metric) {
  const Decisions reader(set.scheme());
  if (reader.has_thresholds()) return Decisions(set.scheme(), best_thresholds(set, metric));
  std::vector<Cuts> cuts(reader.outputs());
  for (size_t output = 0; output < cuts.size(); ++output) cuts[output] = cut_points_of(set, reader, output);
  return Decisions(set.scheme(), std::move(cuts));
}

double score_of_decisions(const Task& task, const ScoredRows& set, const Decisions& decisions,
                          const std::string& metric) {
  Outputs decided{set.outputs.starts};
  for (size_t place = 0; place < decided.rows(); ++place)
    decisions.write_decided(set.outputs.row(place), decided.of_rows(place, place + 1));
  return task.score({set.targets, set.rows, decided, set.places}, metric);
}

void add_tuned_score(const Task& task, const ScoredRows& set, const std::optional<DecisionResult>& tuned,
                     Metrics& metrics) {
  if (!tuned || !metrics.contains(tuned->metric)) return;
  const std::shared_ptr<const Decisions> decisions = Decisions::of(*tuned, set.scheme());
  const double score = decisions ? score_of_decisions(task, set, *decisions, tuned->metric) : NAN;
  if (!std::isnan(score)) metrics["tuned_" + tuned->metric] = score;
}

std::optional<DecisionResult> tune_decisions(const Task& task, const ScoredRows& set, std::span<const uint64_t> keys,
                                             const std::string& metric, const LogitsWithout& logits_without) {
  if (!can_tune(set, metric)) return std::nullopt;
  const auto fit_without = [&](std::optional<uint8_t> part) -> std::optional<Decisions> {
    const std::vector<uint32_t> places = places_where(set, keys, [&](uint64_t key) { return part_of(key) != part; });
    if (places.empty()) return std::nullopt;
    const Outputs own = logits_without ? logits_without(part) : Outputs{};
    return fit_decisions({set.targets, set.rows, logits_without ? own : set.outputs, places}, metric);
  };

  Outputs decided = set.outputs;

  for (uint8_t part = 0; part < kParts; ++part) {
    const std::vector<uint32_t> places = places_where(set, keys, [&](uint64_t key) { return part_of(key) == part; });
    const std::optional<Decisions> decisions = places.empty() ? std::nullopt : fit_without(part);
    if (!decisions) continue;
    for (const uint32_t place : places)
      decisions->write_decided(set.outputs.row(place), decided.of_rows(place, place + 1));
  }
  DecisionResult result = {metric, task.score(set, metric), task.score({set.targets, set.rows, decided}, metric)};
  if (std::isnan(result.plain) || std::isnan(result.tuned)) return std::nullopt;
  result.used = result.tuned > result.plain;
  if (result.used) fit_without(std::nullopt).value().describe(result);
  return result;
}

std::string tuning_in_words(const DecisionResult& result, const LabelScheme& labels) {
  const std::string_view plain = Decisions(labels).has_thresholds() ? "a threshold of 0.5"
                                 : labels.are_amounts()             ? "rounding"
                                                                    : "the likeliest class";
  if (const std::shared_ptr<const Decisions> decisions = Decisions::of(result, labels))
    return fmt::format("classes come from {}, tuned for {}", decisions->in_words(), result.metric);
  return fmt::format("classes come from {}, since tuning does not raise {}", plain, result.metric);
}

}  // namespace tightfit
