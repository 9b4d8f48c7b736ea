// Pairs some rows of a table with their targets and a model's logits, for the metrics and the report to read.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <string_view>
#include "data/labels/label_scheme.h"
#include "data/labels/label_transform.h"
#include "data/labels/targets.h"
#include "metrics/outputs.h"
#include "metrics/scores.h"

namespace tightfit {

// In its methods, `row` counts the rows that are scored, from 0.
struct ScoredRows {
  const Targets& targets;
  std::span<const uint32_t> rows;     // their numbers in `targets`
  const Outputs& outputs;             // of each of `rows`
  std::span<const uint32_t> places;   // the part of `rows` that is scored; empty for all
  std::optional<size_t> only_output;  // to score one target of several
  std::string_view only_metric;       // the others that take long to compute may then be NaN

  bool wants(std::string_view metric) const { return only_metric.empty() || only_metric.ends_with(metric); }

  const LabelScheme& scheme() const { return targets.scheme(); }
  size_t width() const { return targets.outputs(); }
  size_t first_output() const { return only_output.value_or(0); }
  size_t end_output() const { return only_output ? *only_output + 1 : width(); }
  size_t height() const { return places.empty() ? rows.size() : places.size(); }
  size_t place(size_t row) const { return places.empty() ? row : places[row]; }

  // A label is in the table's own unit, and a target on the scale of the logits. Both are NaN if the label is missing.
  double label(size_t row, size_t output) const { return targets.label(rows[place(row)], output); }
  double target(size_t row, size_t output) const { return targets.at(rows[place(row)], output); }
  std::span<const float> logits(size_t row) const { return outputs.row(place(row)); }
  double logit(size_t row, size_t output) const { return logits(row)[output]; }
  // Returns a regression's prediction in the labels' own unit.
  double value(size_t row, size_t output) const { return untransformed(scheme().transform, logits(row)[output]); }

  // These two return an index into the classes. A single logit is that of the second of two classes.
  size_t true_class(size_t row) const {
    return width() == 1 ? target(row, 0) >= kLeastPositive : targets.largest(rows[place(row)]);
  }
  size_t predicted_class(size_t row) const { return width() == 1 ? logit(row, 0) >= 0 : place_of_largest(logits(row)); }

  // Averages `statistic(truth column, score column)` over the outputs for which it is defined. A row whose truth is NaN
  // is left out of that output's columns.
  template <class Statistic, class Truth, class Score>
  double mean_over_outputs(Statistic statistic, Truth truth, Score score) const {
    std::vector<double> truths;
    std::vector<double> scores;
    truths.reserve(height());
    scores.reserve(height());
    double sum = 0;
    double defined = 0;
    for (size_t output = first_output(); output < end_output(); ++output) {
      truths.clear();
      scores.clear();
      for (size_t row = 0; row < height(); ++row) {
        const double known = truth(row, output);
        if (std::isnan(known)) continue;
        truths.push_back(known);
        scores.push_back(score(row, output));
      }
      if (truths.empty()) continue;
      if (const double result = statistic(truths, scores); !std::isnan(result)) {
        sum += result;
        ++defined;
      }
    }
    return defined > 0 ? sum / defined : std::nan("");
  }
  template <class Statistic>
  double mean_over_outputs(Statistic statistic) const {
    const auto truth = [this](size_t row, size_t output) { return target(row, output); };
    return mean_over_outputs(statistic, truth, [this](size_t row, size_t output) { return logit(row, output); });
  }
};

}  // namespace tightfit
