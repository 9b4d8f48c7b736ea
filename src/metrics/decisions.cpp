#include "metrics/decisions.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include "base/wording.h"
#include "data/cells/label_cells.h"
#include "metrics/scores.h"

namespace tightfit {
namespace {

// Returns nothing unless the classes have an order.
std::vector<double> grades_of(const std::vector<std::string>& classes) {
  if (classes.size() == 2) return {0, 1};
  std::vector<double> grades;
  for (const std::string& name : classes) {
    const std::optional<double> number = parse_number(name);
    if (!number || std::ranges::count(grades, *number) > 0) return {};
    grades.push_back(*number);
  }
  return grades;
}

}  // namespace

bool can_tune_decisions(const LabelScheme& labels, std::string_view metric) {
  constexpr auto kOfClasses = std::to_array<std::string_view>({"accuracy", "f1", "f1_macro", "f1_micro", "mcc", "qwk"});
  if (labels.are_amounts()) return metric == "qwk" && !labels.grades.empty();
  if (labels.task == TaskKind::multiclass && labels.classes.size() > 2)
    return metric == "qwk" && !grades_of(labels.classes).empty();
  const bool asks_yes_or_no =
      labels.task == TaskKind::binary || labels.task == TaskKind::multilabel || labels.task == TaskKind::multiclass;
  return asks_yes_or_no && std::ranges::count(kOfClasses, metric) > 0;
}

Decisions::Decisions(const LabelScheme& labels, std::vector<Cuts> cuts)
    : names_(labels.columns),
      is_regression_(labels.are_amounts()),
      has_softmax_(labels.has_one_class()),
      transform_(labels.transform),
      class_grades_(grades_of(labels.classes)),
      cuts_(std::move(cuts)) {
  // The classes of a softmax may have a column each.
  if (has_softmax_ && names_.size() > 1) names_ = {"label"};
}

std::shared_ptr<const Decisions> Decisions::of(const DecisionResult& stored, const LabelScheme& labels) {
  if (!stored.used || !can_tune_decisions(labels, stored.metric)) return nullptr;
  Decisions decisions(labels);
  for (const std::string& name : decisions.names_) {
    if (decisions.has_thresholds() && stored.thresholds.contains(name)) {
      decisions.cuts_.push_back({{stored.thresholds.at(name)}, {0, 1}});
    } else if (stored.cut_points.contains(name) && stored.grades.contains(name) &&
               stored.grades.at(name).size() == stored.cut_points.at(name).size() + 1) {
      decisions.cuts_.push_back({stored.cut_points.at(name), stored.grades.at(name)});
    } else {
      return nullptr;
    }
  }
  return std::make_shared<const Decisions>(std::move(decisions));
}

double Decisions::score(std::span<const float> logits, size_t output) const {
  if (is_regression_) return untransformed(transform_, logits[output]);
  // A table of predictions has the probability as a float, and must agree with the class.
  if (!has_softmax_) return static_cast<float>(sigmoid(logits[output]));
  const double normaliser = log_sum_exp(logits);
  double expected = 0;
  for (size_t i = 0; i < logits.size(); ++i) expected += class_grades_[i] * std::exp(logits[i] - normaliser);
  return static_cast<float>(expected);
}

double Decisions::grade(std::span<const float> logits, size_t output) const {
  const auto& [points, grades] = cuts_[output];
  return grades[std::ranges::upper_bound(points, score(logits, output)) - points.begin()];
}

size_t Decisions::predicted_class(std::span<const float> logits) const {
  const double decided = grade(logits, 0);
  return std::ranges::min_element(class_grades_, {}, [&](double own) { return std::abs(own - decided); }) -
         class_grades_.begin();
}

void Decisions::write_decided(std::span<const float> logits, std::span<float> decided) const {
  if (has_softmax_) {
    std::ranges::fill(decided, 0.0F);
    decided[predicted_class(logits)] = 1;
    return;
  }
  for (size_t output = 0; output < decided.size(); ++output) {
    const auto own = static_cast<float>(grade(logits, output));
    decided[output] = is_regression_ ? transformed(transform_, own) : 2 * own - 1;
  }
}

void Decisions::describe(DecisionResult& result) const {
  for (size_t output = 0; output < outputs(); ++output) {
    if (has_thresholds()) {
      result.thresholds[names_[output]] = cuts_[output].points.front();
    } else {
      result.cut_points[names_[output]] = cuts_[output].points;
      result.grades[names_[output]] = cuts_[output].grades;
    }
  }
}

std::string Decisions::in_words() const {
  if (outputs() > 1)
    return fmt::format("{} for each of {}", has_thresholds() ? "a threshold" : "cut points",
                       counted(static_cast<int64_t>(outputs()), "label"));
  return fmt::format("{} {:.3g}", has_thresholds() ? "a threshold of" : "cut points at",
                     fmt::join(cuts_[0].points, ", "));
}

}  // namespace tightfit
