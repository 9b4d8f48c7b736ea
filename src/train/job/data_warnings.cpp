#include "train/job/data_warnings.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include "base/wording.h"
#include "data/rows/letter_case.h"
#include "train/job/repeated_texts.h"
#include "train/job/skewed_labels.h"

namespace tightfit {
namespace {

// Shares that a healthy data set stays below.
constexpr double kManyTruncated = 0.25;
constexpr double kManyUnknown = 0.02;

struct Share {
  int64_t part = 0;
  int64_t whole = 0;

  double value() const { return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole); }
  std::string in_words(std::string_view noun) const {
    return fmt::format("{} of {} ({:.0f}%)", with_commas(part), counted(whole, noun), 100 * value());
  }
};

// Such as "5 of 10 rows (50%) in a.csv, and ...", of the tables whose share reaches `many`; or "".
template <class ShareOf>
std::string tables_with_many(const TrainingData& data, double many, std::string_view noun, ShareOf share_of) {
  std::string text;
  for (const Dataset* table : data.tables()) {
    const Share share = share_of(*table);
    if (share.value() < many) continue;
    text += fmt::format("{}{} in {}", text.empty() ? "" : ", and ", share.in_words(noun),
                        table->request.path.filename().string());
  }
  return text;
}

std::string on_truncation(const TrainOptions& options, const TrainingData& data) {
  const std::string tables = tables_with_many(data, kManyTruncated, "row", [](const Dataset& table) {
    return Share{table.tokens.truncated_rows(), static_cast<int64_t>(table.tokens.rows())};
  });
  if (tables.empty()) return "";
  return fmt::format(
      "many rows are truncated to {} tokens: {}.\nRaise --max-length if the model allows it, or choose the part that "
      "is "
      "kept with --truncate.",
      options.tokenizing.max_length.value_or(0), tables);
}

std::string on_unknown_tokens(const TrainingData& data) {
  const std::string tables = tables_with_many(data, kManyUnknown, "token", [](const Dataset& table) {
    return Share{table.unknown_tokens, table.tokens.tokens()};
  });
  if (tables.empty()) return "";
  return fmt::format(
      "many tokens are unknown to the tokenizer: {}.\nUse a model that knows the texts' language, such as a "
      "multilingual one, and check the table's encoding.",
      tables);
}

std::string on_letter_case(const TrainingData& data) {
  std::vector<std::string> files;
  for (const Dataset* table : data.tables()) {
    if (table->calls_for_uppercase) files.push_back(table->request.path.filename().string());
  }
  return files.empty() ? "" : letter_case_warning(fmt::format("{}", fmt::join(files, " and ")));
}

// The tables mostly have the same to say.
void add_storage_warnings(const TrainingData& data, std::vector<std::string>& warnings) {
  for (const Dataset* table : data.tables()) {
    for (const std::string& warning : table->storage_warnings) {
      if (std::ranges::count(warnings, warning) == 0) warnings.push_back(warning);
    }
  }
}

// Which classes the training rows and the held-out rows of each fold have. A multilabel task's are its labels.
class ClassCensus {
 public:
  explicit ClassCensus(const TrainingData& data)
      : scheme_(data.labels()),
        names_(scheme_.task == Task::multilabel ? scheme_.columns : scheme_.classes),
        folds_(data.folds.count),
        taught_by_(names_.size()),
        held_out_(folds_ * names_.size()) {
    const Dataset& held_out = data.held_out_table();
    for (size_t row = 0; row < data.train.tokens.rows(); ++row) {
      const int32_t fold = data.folds.of_row[row];
      add_teaching(data.train.targets, row, fold);
      if (fold >= 0) add_held_out(data.train.targets, row, fold);
    }
    for (size_t row = 0; &held_out != &data.train && row < held_out.tokens.rows(); ++row)
      add_held_out(held_out.targets, row, 0);
  }

  const std::vector<std::string>& names() const { return names_; }
  bool holds_rows_out() const { return holds_rows_out_; }
  bool is_trained(int32_t fold, size_t number) const { return taught_by_[number].value_or(fold) != fold; }
  bool is_held_out(int32_t fold, size_t number) const { return held_out_[fold * names_.size() + number]; }

 private:
  // Any share of a class teaches it, however soft.
  void add_teaching(const Targets& targets, size_t row, int32_t fold) {
    if (!targets.has_a_label(row)) return;
    const auto add = [&](size_t number) {
      taught_by_[number] = taught_by_[number].value_or(fold) == fold ? fold : Folds::kAlwaysTrained;
    };
    if (scheme_.task == Task::binary) {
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
    if (scheme_.task == Task::binary) return add(targets.at(row, 0) >= kLeastPositive ? 1 : 0);
    if (scheme_.task == Task::multiclass) return add(targets.largest(row));
    if (targets.holds_tags()) return static_cast<void>(std::ranges::for_each(targets.tags_of(row), add));
    for (size_t number = 0; number < names_.size(); ++number) {
      if (targets.at(row, number) >= kLeastPositive) add(number);
    }
  }

  const LabelScheme& scheme_;
  const std::vector<std::string>& names_;
  size_t folds_;
  // The one fold that holds out all of a class's rows; kAlwaysTrained if none does; nothing if it has no rows.
  std::vector<std::optional<int32_t>> taught_by_;
  std::vector<bool> held_out_;  // by fold, then by class
  bool holds_rows_out_ = false;
};

// Such as `the class "a" is missing from the training rows of fold 2`, or "".
template <class IsThere>
std::string missing_classes(const TrainingData& data, const ClassCensus& census, std::string_view rows,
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
  const bool of_labels = data.labels().task == Task::multilabel;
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

void add_missing_classes(const TrainingData& data, std::vector<std::string>& warnings) {
  if (data.labels().task == Task::regression) return;
  const ClassCensus census(data);
  if (const std::string text = missing_classes(data, census, "training", &ClassCensus::is_trained); !text.empty()) {
    warnings.push_back(text +
                       ".\nA model cannot learn what it never sees: add such rows, in more than one fold or group, or "
                       "merge rare classes.");
  }
  if (!census.holds_rows_out()) return;
  const std::string text =
      missing_classes(data, census, data.cross_validates ? "held-out" : "validation", &ClassCensus::is_held_out);
  if (text.empty()) return;
  warnings.push_back(fmt::format("{}.\n{}.", text,
                                 data.cross_validates
                                     ? "Go by the out-of-fold metrics rather than each fold's, or pass fewer --folds"
                                     : "The metrics say nothing of what is missing: validate on more rows"));
}

}  // namespace

std::vector<std::string> data_warnings(const TrainOptions& options, const TrainingData& data) {
  std::vector<std::string> warnings = {on_truncation(options, data), on_unknown_tokens(data), on_letter_case(data),
                                       on_skewed_labels(data.train.targets)};
  std::erase(warnings, "");
  add_storage_warnings(data, warnings);
  warnings.insert(warnings.end(), data.repeat_warnings.begin(), data.repeat_warnings.end());
  if (!data.masking) add_missing_classes(data, warnings);
  return warnings;
}

size_t bytes_to_find_warnings(const TrainingData& data) {
  // A bit for each class in each fold.
  return bytes_to_find_repeats(data) + data.folds.count * (data.labels().outputs() / 8 + 2);
}

}  // namespace tightfit
