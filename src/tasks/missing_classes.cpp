#include "tasks/missing_classes.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "base/wording.h"
#include "data/labels/label_scheme.h"

namespace tightfit {
namespace {

// Records which classes each fold trains on and holds out. In a multilabel task, the labels count as classes.
class ClassPresence {
 public:
  explicit ClassPresence(const SplitTargets& data)
      : scheme_(data.train.scheme()),
        names_(scheme_.task == TaskKind::multilabel ? scheme_.columns : scheme_.classes),
        folds_(data.folds.count),
        taught_by_(names_.size()),
        held_out_(folds_ * names_.size()) {
    const Targets& held_out = data.held_out;
    for (size_t row = 0; row < data.train.rows(); ++row) {
      const int32_t fold = data.folds.of_row[row];
      add_teaching(data.train, row, fold);
      if (fold >= 0) add_held_out(data.train, row, fold);
    }
    for (size_t row = 0; &held_out != &data.train && row < held_out.rows(); ++row) add_held_out(held_out, row, 0);
  }

  const std::vector<std::string>& names() const { return names_; }
  bool holds_rows_out() const { return holds_rows_out_; }
  bool is_trained(int32_t fold, size_t number) const { return taught_by_[number].value_or(fold) != fold; }
  bool is_held_out(int32_t fold, size_t number) const { return held_out_[fold * names_.size() + number]; }

 private:
  // Any share of a class teaches it, however soft the label.
  void add_teaching(const Targets& targets, size_t row, int32_t fold) {
    if (!targets.has_a_label(row)) return;
    const auto add = [&](size_t number) {
      taught_by_[number] = taught_by_[number].value_or(fold) == fold ? fold : Folds::kAlwaysTrained;
    };
    if (scheme_.task == TaskKind::binary) {
      if (targets.at(row, 0) < 1) add(0);
      if (targets.at(row, 0) > 0) add(1);
      return;
    }
    if (targets.holds_class_numbers()) return add(targets.largest(row));
    if (targets.holds_tags()) return static_cast<void>(std::ranges::for_each(targets.tags_of(row), add));
    for (size_t number = 0; number < names_.size(); ++number) {
      if (targets.at(row, number) > 0) add(number);
    }
  }

  void add_held_out(const Targets& targets, size_t row, int32_t fold) {
    holds_rows_out_ = true;
    if (!targets.has_a_label(row)) return;
    const auto add = [&](size_t number) { held_out_[fold * names_.size() + number] = true; };
    if (scheme_.task == TaskKind::binary) return add(targets.at(row, 0) >= kLeastPositive ? 1 : 0);
    if (scheme_.task == TaskKind::multiclass) return add(targets.largest(row));
    if (targets.holds_tags()) return static_cast<void>(std::ranges::for_each(targets.tags_of(row), add));
    for (size_t number = 0; number < names_.size(); ++number) {
      if (targets.at(row, number) >= kLeastPositive) add(number);
    }
  }

  const LabelScheme& scheme_;
  const std::vector<std::string>& names_;
  size_t folds_;
  // For each class, this is the one fold that holds out all its rows, kAlwaysTrained if none does, or unset if absent.
  std::vector<std::optional<int32_t>> taught_by_;
  std::vector<bool> held_out_;  // by fold, then by class
  bool holds_rows_out_ = false;
};

// Returns a phrase such as `the class "a" is missing from the training rows of fold 2`, or "".
template <class IsThere>
std::string missing_classes(const SplitTargets& data, const ClassPresence& census, std::string_view rows,
                            IsThere is_there) {
  std::vector<std::string> names;
  std::vector<bool> lacks(data.folds.count);
  for (size_t number = 0; number < census.names().size(); ++number) {
    bool is_missing = false;
    for (int32_t fold = 0; fold < data.folds.count; ++fold) {
      if (std::invoke(is_there, census, fold, number)) continue;
      lacks[fold] = true;
      is_missing = true;
    }
    if (is_missing) names.push_back(census.names()[number]);
  }
  if (names.empty()) return "";
  const bool of_labels = data.train.scheme().task == TaskKind::multilabel;
  const std::string what =
      names.size() == 1
          ? fmt::format("the {} {} is", of_labels ? "label" : "class", quoted_list(names))
          : fmt::format("{} {} ({}) are", names.size(), of_labels ? "labels" : "classes", quoted_list(names));
  const auto first = std::ranges::find(lacks, true) - lacks.begin();
  const auto folds = std::ranges::count(lacks, true);
  const std::string where = !data.cross_validates ? ""
                            : folds == 1
                                ? fmt::format(" of fold {}", first)
                                : fmt::format(" in {} of the {} folds, first in fold {}", folds, lacks.size(), first);
  return fmt::format("{} missing from the {} rows{}", what, rows, where);
}

}  // namespace

std::vector<std::string> warnings_of_missing_classes(const SplitTargets& data) {
  std::vector<std::string> warnings;
  const ClassPresence census(data);
  if (const std::string text = missing_classes(data, census, "training", &ClassPresence::is_trained); !text.empty()) {
    warnings.push_back(text +
                       ".\nA model cannot learn what it never sees: add such rows, in more than one fold or group, or "
                       "merge rare classes.");
  }
  if (!census.holds_rows_out()) return warnings;
  const std::string text =
      missing_classes(data, census, data.cross_validates ? "held-out" : "validation", &ClassPresence::is_held_out);
  if (text.empty()) return warnings;
  warnings.push_back(fmt::format("{}.\n{}.", text,
                                 data.cross_validates
                                     ? "Rely on the out-of-fold metrics rather than each fold's, or pass fewer --folds"
                                     : "The metrics say nothing of what is missing: validate on more rows"));
  return warnings;
}

}  // namespace tightfit
