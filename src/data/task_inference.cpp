#include "data/task_inference.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/wording.h"
#include "data/column_names.h"
#include "text/unicode.h"

namespace tightfit {
namespace {

// Beyond this many, numbers are measurements and not classes.
constexpr size_t kMostNumberedClasses = 200;
constexpr std::string_view kTreatAsNames = "--task multiclass to treat labels as names";

// What the numbers in a single column have in common.
struct Survey {
  size_t numbers = 0;
  std::optional<size_t> first_number;
  std::optional<size_t> first_name;
  std::set<double> values;  // the distinct ones, until there are too many to be classes
  bool whole = true;
  bool within_unit = true;  // 0 to 1

  bool zero_or_one() const { return whole && within_unit; }
};

Survey survey(const LabelSpool& labels, bool keep_all_values) {
  Survey found;
  size_t row = 0;
  labels.each_cell([&](const LabelCells& block, size_t cell) {
    const std::optional<double> value = block.number(cell);
    std::optional<size_t>& first = value ? found.first_number : found.first_name;
    if (!first) first = row;
    ++row;
    if (!value) return;
    ++found.numbers;
    found.whole &= *value == std::floor(*value);
    found.within_unit &= *value >= 0 && *value <= 1;
    if (keep_all_values || found.values.size() <= kMostNumberedClasses + 1) found.values.insert(*value);
  });
  return found;
}

// These two are of a row's first label, for messages.
std::string place_of(const LabelSpool& labels, size_t row) { return labels.row(row).place(0); }
std::string quoted_label(const LabelSpool& labels, size_t row) { return in_quotes(labels.row(row).text(0)); }

[[noreturn]] void refuse_column(const LabelSpool& labels, std::string_view problem, std::string_view remedy) {
  const LabelCells& heading = labels.heading();
  const std::vector<std::string> columns =
      heading.list_column.empty() ? heading.columns : std::vector{heading.list_column};
  refuse("{}, column{} {}: {}.\n{}.", heading.file, columns.size() > 1 ? "s" : "", quoted_list(columns), problem,
         remedy);
}

[[noreturn]] void refuse_constant(const LabelSpool& labels) {
  refuse_column(labels, fmt::format("every label is {}, so there is nothing to learn", quoted_label(labels, 0)),
                "Check --label, and that --rows reaches more than one class");
}

[[noreturn]] void ask_about_fractions(const LabelSpool& labels) {
  refuse_column(labels, "the labels are fractions from 0 to 1, which may be soft targets or values to regress on",
                fmt::format("Pass --task {} for soft targets, or --task regression",
                            labels.width() == 1 ? "binary" : "multilabel or --task multiclass"));
}

// The rarer kind is taken to be the mistake.
[[noreturn]] void refuse_mixture(const LabelSpool& labels, const Survey& found) {
  const bool mostly_numbers = 2 * found.numbers >= labels.rows();
  const size_t row = (mostly_numbers ? found.first_name : found.first_number).value_or(0);
  const std::string_view numbers = found.zero_or_one() ? "0 or 1" : "numbers";
  refuse("{}: {} is {} number, and other rows hold {}.\nCorrect the row, or pass {}.", place_of(labels, row),
         quoted_label(labels, row), mostly_numbers ? "not a" : "a", mostly_numbers ? numbers : "names", kTreatAsNames);
}

struct NameUse {
  size_t first_row = 0;
  size_t rows = 0;
};
using Names = std::map<std::string, NameUse, std::less<>>;

// Such as 1,5 or 12%, or with a typographic minus or space.
bool is_written_number(std::string_view name) {
  constexpr std::u32string_view kSymbols = U"0123456789+-.,%$()' \u2212\u2019\u20ac\u00a3";
  const std::string plain = text::to_normal_form(name, {.compatibility = true, .composed = true});
  for (size_t at = 0; at < plain.size();) {
    if (kSymbols.find(text::next_character(plain, at)) == std::u32string_view::npos) return false;
  }
  return true;
}

// Equal for names that people would read as one.
std::string as_read(std::string_view name) {
  std::string plain = folded_name(text::to_normal_form(name, {.compatibility = true, .composed = true}));
  const auto doubled = std::ranges::unique(plain, [](char a, char b) { return a == ' ' && b == ' '; });
  plain.erase(doubled.begin(), doubled.end());
  if (plain.size() > 1 && plain.back() == '.') plain.pop_back();
  return plain;
}

// Names that are probably something else are classes only when the user says so.
void refuse_doubtful_names(const LabelSpool& labels, const Names& names) {
  const auto all_names = [&](auto test) { return std::ranges::all_of(names, test, &Names::value_type::first); };
  const auto refuse_cell = [&](size_t row, std::string_view problem, std::string_view remedy) {
    refuse("{}: {} {}.\n{}, or pass {}.", place_of(labels, row), quoted_label(labels, row), problem, remedy,
           kTreatAsNames);
  };
  if (all_names([](std::string_view name) { return name.starts_with('[') && name.ends_with(']'); })) {
    refuse_cell(0, "is a list, but not one of numbers", "Write a number for each target, such as 0 or 1");
  }
  if (names.size() > 2 && all_names(is_written_number)) {
    refuse_cell(0, "is not a plain number", "Write numbers like -1234.5, pass --decimal comma if that is their mark");
  }
  if (names.size() > kMostNumberedClasses && 2 * names.size() > labels.rows()) {
    refuse_column(labels, fmt::format("{} rows hold {} different names", labels.rows(), names.size()),
                  fmt::format("Check --label, or pass {}", kTreatAsNames));
  }
  std::map<std::string, size_t> folded;
  for (const auto& [name, use] : names) {
    const auto [twin, is_new] = folded.emplace(as_read(name), use.first_row);
    if (is_new) continue;
    const auto [earlier, later] = std::minmax(twin->second, use.first_row);
    refuse_cell(later,
                fmt::format("differs from {} only in case, spaces, a last period or its Unicode form",
                            quoted_label(labels, earlier)),
                "Correct the row");
  }
}

// Classes that may be slips, but may also be meant.
std::string note_on_stray_names(const LabelSpool& labels, const Names& names) {
  std::vector<std::string> lone;
  for (const auto& [name, use] : names) {
    const std::string word = ascii_lowercase(name);
    if (word == "na" || word == "n/a" || word == "nan" || word == "null") {
      return fmt::format("{}: {} is taken as a class, not as a missing label.", place_of(labels, use.first_row),
                         in_quotes(name));
    }
    if (use.rows == 1) lone.emplace_back(name);
  }
  return lone.empty() ? "" : fmt::format("A class with only one row may be a misspelling: {}.", quoted_list(lone));
}

InferredTask from_names(const LabelSpool& labels, std::optional<Task> task) {
  Names names;
  size_t row = 0;
  labels.each_cell([&](const LabelCells& block, size_t cell) {
    auto name = names.find(block.text(cell));
    if (name == names.end()) name = names.emplace(block.text(cell), NameUse{row}).first;
    ++name->second.rows;
    ++row;
    if (names.size() == 3 && task == Task::binary) {
      refuse("{}: {} is a third class, and --task binary takes two.\nCorrect the row, or pass --task multiclass.",
             block.place(cell), in_quotes(block.text(cell)));
    }
  });
  if (names.size() == 1) refuse_constant(labels);
  if (!task) refuse_doubtful_names(labels, names);
  InferredTask inferred{{task.value_or(names.size() == 2 ? Task::binary : Task::multiclass)}};
  for (const auto& [name, use] : names) inferred.scheme.classes.emplace_back(name);
  inferred.note = note_on_stray_names(labels, names);
  return inferred;
}

InferredTask task_of_numbers(const LabelSpool& labels, const Survey& found) {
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

// The classes of a column of true and false, in any mixture of spellings. Nothing for any other.
std::optional<std::vector<std::string>> classes_of_truths(const LabelSpool& labels) {
  std::vector<std::string> spellings(2);
  bool is_mixed = false;
  const bool has_another = labels.any_cell([&](const LabelCells& block, size_t cell) {
    const std::optional<double> value = parse_yes_or_no(block.text(cell));
    if (!value) return true;
    std::string& spelling = spellings[static_cast<size_t>(*value)];
    if (spelling.empty()) spelling = block.text(cell);
    is_mixed |= spelling != block.text(cell) || !parse_truth(spelling);
    return false;
  });
  if (has_another) return std::nullopt;
  if (spellings[0].empty() || spellings[1].empty()) refuse_constant(labels);
  // Predicted classes are spelled as the labels are, where they agree.
  return is_mixed ? std::vector<std::string>{"0", "1"} : spellings;
}

InferredTask from_one_column(const LabelSpool& labels, std::optional<Task> task) {
  if (task == Task::regression || task == Task::multilabel) return {{*task}};
  const Survey found = survey(labels, task == Task::multiclass);
  if (auto classes = found.first_name ? classes_of_truths(labels) : std::nullopt)
    return {{.task = task.value_or(Task::binary), .classes = *std::move(classes)}};
  const bool soft_binary = task == Task::binary && found.values.size() > 1;
  if (found.first_name && found.first_number && (!task || soft_binary)) refuse_mixture(labels, found);
  if (found.first_name) return from_names(labels, task);

  InferredTask inferred = task ? InferredTask{{*task}} : task_of_numbers(labels, found);
  LabelScheme& scheme = inferred.scheme;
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

bool is_one_hot(const LabelSpool& labels) {
  double sum = 0;
  return !labels.any_cell([&](const LabelCells& block, size_t cell) {
    if (block.is_missing(cell)) return true;
    sum += block.number(cell).value_or(0);
    return (cell + 1) % labels.width() == 0 && std::exchange(sum, 0) != 1;
  });
}

void refuse_unlabelled_columns(const LabelSpool& labels) {
  std::vector<bool> labelled(labels.width());
  size_t left = labelled.size();
  labels.any_cell([&](const LabelCells& block, size_t cell) {
    const size_t column = cell % labelled.size();
    if (labelled[column] || block.is_missing(cell)) return false;
    labelled[column] = true;
    return --left == 0;
  });
  if (left == 0) return;
  const auto column = static_cast<size_t>(std::ranges::find(labelled, false) - labelled.begin());
  refuse("{}, {}: every label is missing, so there is nothing to learn.\nFill some in, or leave that {} out.",
         labels.heading().file, labels.heading().column_place(column),
         labels.heading().list_column.empty() ? "column" : "item");
}

InferredTask from_several_columns(const LabelSpool& labels, std::optional<Task> task) {
  refuse_unlabelled_columns(labels);
  if (task == Task::binary) refuse_column(labels, "--task binary takes one label column", "Pass --task multilabel");
  if (task == Task::multiclass) return {{.task = Task::multiclass, .classes = labels.heading().columns}};
  if (task) return {{*task}};
  bool whole = true;
  const bool leaves_unit = labels.any_cell([&](const LabelCells& block, size_t cell) {
    if (block.is_missing(cell)) return false;
    const std::optional<double> value = block.number(cell);
    whole &= value == 0.0 || value == 1.0;
    // A cell that is no number is refused, with its place, when the targets are read.
    return !value || *value < 0 || *value > 1;
  });
  if (leaves_unit) return {{Task::regression}};
  if (!whole) ask_about_fractions(labels);
  return {
      {Task::multilabel},
      is_one_hot(labels) ? "Each row has exactly one label. If they exclude each other, pass --task multiclass." : ""};
}

void require_amounts(const LabelSpool& labels) {
  const bool has_an_amount = labels.any_cell([](const LabelCells& block, size_t cell) {
    const double value = block.is_missing(cell) ? 0 : block.number(cell).value_or(0);
    return value != 0 && value != 1;
  });
  if (has_an_amount) return;
  refuse_column(labels, "the labels are classes, and --label-transform is for a regression",
                "Leave it out, or pass --task regression if they are amounts");
}

void choose_positive(LabelScheme& scheme, std::string_view positive) {
  if (scheme.task != Task::binary) {
    refuse("--positive: only a binary task has a positive class, and this one is {}.\nLeave it out.",
           name_of(scheme.task));
  }
  const auto is_chosen = [&](const std::string& name) {
    return name == positive || (parse_yes_or_no(name) && parse_yes_or_no(name) == parse_yes_or_no(positive)) ||
           (parse_number(name) && parse_number(name) == parse_number(positive));
  };
  if (is_chosen(scheme.classes[1])) return;
  if (!is_chosen(scheme.classes[0])) {
    refuse("--positive: {} is not a class.\nThe classes are {}.", in_quotes(positive), quoted_list(scheme.classes));
  }
  std::swap(scheme.classes[0], scheme.classes[1]);
}

}  // namespace

InferredTask infer_task(const LabelSpool& labels, std::optional<Task> task, std::string_view positive,
                        LabelTransform transform) {
  if (transform != LabelTransform::none && !task) {
    require_amounts(labels);
    task = Task::regression;
  }
  InferredTask inferred = labels.width() == 1 ? from_one_column(labels, task) : from_several_columns(labels, task);
  inferred.scheme.columns = labels.heading().columns;
  inferred.scheme.list_column = labels.heading().list_column;
  inferred.scheme.transform = transform;
  if (!positive.empty()) choose_positive(inferred.scheme, positive);
  return inferred;
}

}  // namespace tightfit
