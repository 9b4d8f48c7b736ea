// Turns a model's outputs into classes by tuned thresholds or cut points.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "data/labels/label_scheme.h"
#include "tightfit/results.h"

namespace tightfit {

// A score gets the first grade, and the next for each point that it reaches. A threshold is one point between 0 and 1.
struct Cuts {
  std::vector<double> points;  // ascending
  std::vector<double> grades;  // there is one more of these
};

// Whether the metric judges classes, and those can be had by cutting one score for each label.
bool can_tune_decisions(const LabelScheme& labels, std::string_view metric);

class Decisions {
 public:
  // There is a `Cuts` for each of `outputs()`, or none yet.
  explicit Decisions(const LabelScheme& labels, std::vector<Cuts> cuts = {});
  // Returns null if the run kept the plain decisions, or if they are for other labels.
  static std::shared_ptr<const Decisions> of(const DecisionResult& stored, const LabelScheme& labels);

  size_t outputs() const { return names_.size(); }
  bool has_thresholds() const { return !is_regression_ && class_grades_.size() <= 2; }
  const Cuts& cuts(size_t output) const { return cuts_[output]; }
  double grade_of_class(size_t number) const { return class_grades_[number]; }

  // Returns what is cut: a label's probability, a regression's value, or the expected grade of several classes.
  double score(std::span<const float> logits, size_t output) const;
  double grade(std::span<const float> logits, size_t output) const;
  // The task must have classes.
  size_t predicted_class(std::span<const float> logits) const;
  // Writes logits whose plain decision is this one, for the metrics to score.
  void write_decided(std::span<const float> logits, std::span<float> decided) const;

  void describe(DecisionResult& result) const;
  // Returns a phrase for the header.
  std::string in_words() const;

 private:
  std::vector<std::string> names_;
  bool is_regression_;
  bool has_softmax_;
  LabelTransform transform_;
  std::vector<double> class_grades_;  // a class's own number, or 0 and 1 for two classes
  std::vector<Cuts> cuts_;
};

}  // namespace tightfit
