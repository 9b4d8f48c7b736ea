#include "data/task_inference.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/wording.h"

namespace tightfit {
namespace {

// Beyond this many, numbers are measurements and not classes.
constexpr size_t kMostNumberedClasses = 200;
constexpr std::string_view kTreatAsNames = "--task multiclass to treat labels as names";

// What the cells that are numbers have in common.
struct Survey {
  size_t numbers = 0;
  std::optional<size_t> first_number;
  std::optional<size_t> first_name;
  std::set<double> values;  // the distinct ones, until there are too many to be classes
  bool whole = true;
  bool within_unit = true;  // 0 to 1

  bool zero_or_one() const { return whole && within_unit; }
};

Survey survey(const LabelCells& labels, bool keep_all_values) {
  Survey found;
  for (size_t cell = 0; cell < labels.cells.size(); ++cell) {
    if (labels.is_missing(cell)) continue;
    const std::optional<double> value = labels.number(cell);
    std::optional<size_t>& first = value ? found.first_number : found.first_name;
    if (!first) first = cell;
    if (!value) continue;
    ++found.numbers;
    found.whole &= *value == std::floor(*value);
    found.within_unit &= *value >= 0 && *value <= 1;
    if (keep_all_values || found.values.size() <= kMostNumberedClasses + 1) found.values.insert(*value);
  }
  return found;
}

[[noreturn]] void refuse_column(const LabelCells& labels, std::string_view problem, std::string_view remedy) {
  refuse("{}, column{} {}: {}.\n{}.", labels.file, labels.columns.size() > 1 ? "s" : "", quoted_list(labels.columns),
         problem, remedy);
}

[[noreturn]] void refuse_constant(const LabelCells& labels) {
  refuse_column(labels, fmt::format("every label is {}, so there is nothing to learn", in_quotes(labels.text(0))),
                "Check --label, and that --rows reaches more than one class");
}

[[noreturn]] void ask_about_fractions(const LabelCells& labels) {
  refuse_column(labels, "the labels are fractions from 0 to 1, which may be soft targets or values to regress on",
                fmt::format("Pass --task {} for soft targets, or --task regression",
                            labels.columns.size() == 1 ? "binary" : "multilabel or --task multiclass"));
}

// The rarer kind is taken to be the mistake.
[[noreturn]] void refuse_mixture(const LabelCells& labels, const Survey& found) {
  const bool mostly_numbers = 2 * found.numbers >= labels.cells.size();
  const size_t cell = (mostly_numbers ? found.first_name : found.first_number).value_or(0);
  const std::string_view numbers = found.zero_or_one() ? "0 or 1" : "numbers";
  refuse("{}: {} is {} number, and other rows hold {}.\nCorrect the row, or pass {}.", labels.place(cell),
         in_quotes(labels.text(cell)), mostly_numbers ? "not a" : "a", mostly_numbers ? numbers : "names",
         kTreatAsNames);
}

struct NameUse {
  size_t first_cell = 0;
  size_t rows = 0;
};
using Names = std::map<std::string_view, NameUse>;

// Names that are probably something else are classes only when the user says so.
void refuse_doubtful_names(const LabelCells& labels, const Names& names) {
  const auto all_names = [&](auto test) { return std::ranges::all_of(names, test, &Names::value_type::first); };
  const auto refuse_cell = [&](size_t cell, std::string_view problem, std::string_view remedy) {
    refuse("{}: {} {}.\n{}, or pass {}.", labels.place(cell), in_quotes(labels.text(cell)), problem, remedy,
           kTreatAsNames);
  };
  if (all_names([](std::string_view name) { return name.starts_with('[') && name.ends_with(']'); })) {
    refuse_cell(0, "is a list", "Give each target a column of its own");
  }
  if (names.size() > 2 && all_names([](std::string_view name) {
        return name.find_first_not_of("0123456789+-.,%$() ") == std::string_view::npos;
      })) {
    refuse_cell(0, "is not a plain number", "Write numbers like -1234.5");
  }
  if (names.size() > kMostNumberedClasses && 2 * names.size() > labels.cells.size()) {
    refuse_column(labels, fmt::format("{} rows hold {} different names", labels.cells.size(), names.size()),
                  fmt::format("Check --label, or pass {}", kTreatAsNames));
  }
  std::map<std::string, size_t> folded;
  for (const auto& [name, use] : names) {
    const auto [twin, is_new] = folded.emplace(ascii_lowercase(name), use.first_cell);
    if (is_new) continue;
    const auto [earlier, later] = std::minmax(twin->second, use.first_cell);
    refuse_cell(later, fmt::format("differs from {} only in case", in_quotes(labels.text(earlier))), "Correct the row");
  }
}

// Classes that may be slips, but may also be meant.
std::string note_on_stray_names(const LabelCells& labels, const Names& names) {
  std::vector<std::string> lone;
  for (const auto& [name, use] : names) {
    const std::string word = ascii_lowercase(name);
    if (word == "na" || word == "n/a" || word == "nan" || word == "null") {
      return fmt::format("{}: {} is taken as a class, not as a missing label.", labels.place(use.first_cell),
                         in_quotes(name));
    }
    if (use.rows == 1) lone.emplace_back(name);
  }
  return lone.empty() ? "" : fmt::format("A class with only one row may be a misspelling: {}.", quoted_list(lone));
}

InferredTask from_names(const LabelCells& labels, std::optional<Task> task) {
  Names names;
  for (size_t cell = 0; cell < labels.cells.size(); ++cell) {
    ++names.try_emplace(labels.text(cell), NameUse{cell}).first->second.rows;
    if (names.size() == 3 && task == Task::binary) {
      refuse("{}: {} is a third class, and --task binary takes two.\nCorrect the row, or pass --task multiclass.",
             labels.place(cell), in_quotes(labels.text(cell)));
    }
  }
  if (names.size() == 1) refuse_constant(labels);
  if (!task) refuse_doubtful_names(labels, names);
  InferredTask inferred{{task.value_or(names.size() == 2 ? Task::binary : Task::multiclass), labels.columns}};
  for (const auto& [name, use] : names) inferred.scheme.classes.emplace_back(name);
  inferred.note = note_on_stray_names(labels, names);
  return inferred;
}

InferredTask task_of_numbers(const LabelCells& labels, const Survey& found) {
  if (found.values.size() == 1) refuse_constant(labels);
  if (found.zero_or_one()) return {{Task::binary}};
  if (found.within_unit) ask_about_fractions(labels);
  const double lowest = *found.values.begin();
  const double highest = *found.values.rbegin();
  // A sample may miss some classes, but numbers that are mostly gaps are counts or scores.
  const bool dense = 2 * static_cast<double>(found.values.size()) > highest - lowest;
  if (found.whole && (lowest == 0 || lowest == 1) && highest <= kMostNumberedClasses && dense) {
    return {{Task::multiclass}, "The labels are taken as classes. If they are amounts, pass --task regression."};
  }
  if (!found.whole || found.values.size() > kMostNumberedClasses) return {{Task::regression}};
  return {{Task::regression},
          fmt::format("The labels are taken as amounts. If they are classes, pass --task {}.",
                      found.values.size() == 2 ? "binary" : "multiclass")};
}

InferredTask from_one_column(const LabelCells& labels, std::optional<Task> task) {
  if (task == Task::regression || task == Task::multilabel) return {{*task, labels.columns}};
  const Survey found = survey(labels, task == Task::multiclass);
  const bool soft_binary = task == Task::binary && found.values.size() > 1;
  if (found.first_name && found.first_number && (!task || soft_binary)) refuse_mixture(labels, found);
  if (found.first_name) return from_names(labels, task);

  InferredTask inferred = task ? InferredTask{{*task}} : task_of_numbers(labels, found);
  LabelScheme& scheme = inferred.scheme;
  scheme.columns = labels.columns;
  if (scheme.task == Task::regression) return inferred;
  const bool two_classes = found.whole && found.values.size() == 2;
  if (scheme.task == Task::binary && !two_classes) {
    scheme.classes = {"0", "1"};
    return inferred;
  }
  if (found.values.size() == 1) refuse_constant(labels);
  if (!found.whole && (found.within_unit || found.values.size() > kMostNumberedClasses)) {
    refuse_column(labels, "the labels are fractions, and --task multiclass needs classes, or a column for each class",
                  "Pass --task regression, or --task binary for soft targets");
  }
  for (const double value : found.values) scheme.classes.push_back(class_name(value));
  return inferred;
}

bool is_one_hot(const LabelCells& labels) {
  const size_t width = labels.columns.size();
  for (size_t start = 0; start < labels.cells.size(); start += width) {
    double sum = 0;
    for (size_t cell = start; cell < start + width; ++cell) {
      if (labels.is_missing(cell)) return false;
      sum += labels.number(cell).value_or(0);
    }
    if (sum != 1) return false;
  }
  return true;
}

void refuse_unlabelled_columns(const LabelCells& labels) {
  const size_t width = labels.columns.size();
  for (size_t column = 0; column < width; ++column) {
    size_t cell = column;
    while (cell < labels.cells.size() && labels.is_missing(cell)) cell += width;
    if (cell < labels.cells.size()) continue;
    refuse(
        "{}, column {}: every label is missing, so there is nothing to learn.\nFill some in, or leave that column out.",
        labels.file, in_quotes(labels.columns[column]));
  }
}

InferredTask from_several_columns(const LabelCells& labels, std::optional<Task> task) {
  refuse_unlabelled_columns(labels);
  if (task == Task::binary) refuse_column(labels, "--task binary takes one label column", "Pass --task multilabel");
  if (task == Task::multiclass) return {{Task::multiclass, labels.columns, labels.columns}};
  if (task) return {{*task, labels.columns}};
  const Survey found = survey(labels, false);
  // A cell that is no number is refused, with its place, when the targets are read.
  if (!found.within_unit || found.first_name) return {{Task::regression, labels.columns}};
  if (!found.whole) ask_about_fractions(labels);
  return {
      {Task::multilabel, labels.columns},
      is_one_hot(labels) ? "Each row has exactly one label. If they exclude each other, pass --task multiclass." : ""};
}

void choose_positive(LabelScheme& scheme, std::string_view positive) {
  if (scheme.task != Task::binary) {
    refuse("--positive: only a binary task has a positive class, and this one is {}.\nLeave it out.",
           name_of(scheme.task));
  }
  const auto is_chosen = [&](const std::string& name) {
    return name == positive || (parse_number(name) && parse_number(name) == parse_number(positive));
  };
  if (is_chosen(scheme.classes[1])) return;
  if (!is_chosen(scheme.classes[0])) {
    refuse("--positive: {} is not a class.\nThe classes are {}.", in_quotes(positive), quoted_list(scheme.classes));
  }
  std::swap(scheme.classes[0], scheme.classes[1]);
}

}  // namespace

InferredTask infer_task(const LabelCells& labels, std::optional<Task> task, std::string_view positive) {
  InferredTask inferred =
      labels.columns.size() == 1 ? from_one_column(labels, task) : from_several_columns(labels, task);
  if (!positive.empty()) choose_positive(inferred.scheme, positive);
  return inferred;
}

}  // namespace tightfit
