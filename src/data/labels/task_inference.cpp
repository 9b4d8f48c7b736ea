#include "data/labels/task_inference.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "data/cells/class_names.h"
#include "data/labels/answers.h"
#include "data/labels/class_census.h"
#include "data/labels/label_refusals.h"
#include "data/labels/placeholders.h"
#include "data/labels/tags.h"

namespace tightfit {
namespace {

// Records what the numbers in a single column have in common.
struct Survey {
  size_t labels = 0;
  size_t numbers = 0;
  std::optional<size_t> first_number;
  std::optional<size_t> first_name;
  std::optional<size_t> first_code;
  std::set<double> values;  // the distinct ones, until there are too many to be classes
  bool whole = true;
  bool within_unit = true;  // 0 to 1

  bool zero_or_one() const { return whole && within_unit; }
};

Survey survey(const LabelSpool& labels) {
  Survey found;
  labels.each_label([&](const LabelCells& block, size_t cell, size_t row) {
    const std::optional<double> value = block.number(cell);
    std::optional<size_t>& first = value ? found.first_number : found.first_name;
    if (!first) first = row;
    ++found.labels;
    if (!value) return;
    ++found.numbers;
    if (!found.first_code && is_code(block.cells[cell])) found.first_code = row;
    found.whole &= *value == std::floor(*value);
    found.within_unit &= *value >= 0 && *value <= 1;
    if (found.values.size() <= kMostNumberedClasses + 1) found.values.insert(*value);
  });
  return found;
}

void check_placeholders(const LabelSpool& labels, const LabelHints& hints) {
  if (!hints.classes_are_values && !keeps_placeholders(hints.missing))
    refuse_placeholders(labels, hints.task.has_value());
}

[[noreturn]] void ask_about_fractions(const LabelSpool& labels) {
  refuse_column(labels, "the labels are fractions from 0 to 1, which may be soft targets or values to regress on",
                fmt::format("Pass --task {} for soft targets, or --task regression",
                            labels.width() == 1 ? "binary" : "multilabel or --task multiclass"));
}

// In a column of both numbers and names, the rarer kind is taken to be the mistake.
[[noreturn]] void refuse_mixture(const LabelSpool& labels, const Survey& found) {
  const bool mostly_numbers = 2 * found.numbers >= found.labels;
  const size_t row = (mostly_numbers ? found.first_name : found.first_number).value_or(0);
  const std::string_view numbers = found.zero_or_one() ? "0 or 1" : "numbers";
  refuse(
      "{}: {} is {} number, and other rows hold {}.\nCorrect the row, name it with --missing-label if it stands for no "
      "label, or pass {}.",
      place_of(labels, row), quoted_label(labels, row), mostly_numbers ? "not a" : "a",
      mostly_numbers ? numbers : "names", kTreatAsNames);
}

InferredTask from_classes(const LabelSpool& labels, const ClassCensus& census, std::optional<TaskKind> task) {
  std::vector<std::string> classes = census.classes();
  if (classes.size() == 1) refuse_constant(labels, classes.front());
  if (const std::optional<size_t> row = census.row_of_third(); row && task == TaskKind::binary) {
    refuse("{}: {} is a third class, and --task binary takes two.\nCorrect the row, or pass --task multiclass.",
           place_of(labels, *row), quoted_label(labels, *row));
  }
  return {{.task = task.value_or(classes.size() == 2 ? TaskKind::binary : TaskKind::multiclass),
           .classes = std::move(classes)},
          census.note()};
}

// A ClassLabel keeps all its classes in its own order, so that the model's numbers are the data set's.
InferredTask from_class_label(const LabelSpool& labels, const std::vector<std::string>& names,
                              const LabelHints& hints) {
  const InferredTask present = from_classes(labels, {labels, false}, hints.task);
  std::vector<std::string> classes =
      hints.task == TaskKind::binary && names.size() > 2 ? present.scheme.classes : names;
  std::erase_if(classes, [&](const std::string& name) { return is_named_missing(name, hints.missing); });
  return {{.task = hints.task.value_or(classes.size() == 2 ? TaskKind::binary : TaskKind::multiclass),
           .classes = classes,
           .numbered_classes = names}};
}

InferredTask from_tags(const LabelSpool& labels, const LabelHints& hints) {
  LabelScheme scheme = {.task = TaskKind::multilabel, .columns = hints.tag_names, .accepts_positions = true};
  const std::optional<ConvertedTable::Classes> declared = declared_classes(labels.heading());
  if (scheme.columns.empty()) scheme.columns = declared && declared->are_numbered ? declared->names : tags_in(labels);
  if (scheme.columns.empty()) refuse_column(labels, "no row has a tag, so there is nothing to learn", "Check --label");
  const auto placeholder = std::ranges::find_if(scheme.columns, is_placeholder);
  if (placeholder != scheme.columns.end() && !keeps_placeholders(hints.missing)) {
    refuse_column(labels, fmt::format("{} is among the tags, and may mean that a row has no label", *placeholder),
                  fmt::format("Pass --missing-label {} to leave those rows out, or --missing-label none if it is a tag",
                              *placeholder));
  }
  scheme.tag_column = labels.heading().columns.front();
  return {std::move(scheme)};
}

InferredTask task_of_numbers(const LabelSpool& labels, const Survey& found, const LabelHints& hints) {
  if (found.zero_or_one()) return {{TaskKind::binary}};
  if (hints.were_amounts) return {{TaskKind::regression}};
  if (found.within_unit) ask_about_fractions(labels);
  if (found.whole && found.values.size() == 2) return {{TaskKind::binary}};
  const double lowest = *found.values.begin();
  const double highest = *found.values.rbegin();
  if (keeps_placeholders(hints.missing) && found.whole && is_placeholder(fmt::format("{}", lowest)))
    return {{TaskKind::multiclass}};
  // A sample may miss some classes, but numbers that leave most of their range unused are counts or scores.
  const bool dense = 2 * static_cast<double>(found.values.size()) > highest - lowest;
  if (found.whole && (lowest == 0 || lowest == 1) && highest <= kMostNumberedClasses && dense) {
    return {{TaskKind::multiclass}, "The labels are taken as classes. If they are quantities, pass --task regression."};
  }
  if (const std::optional<size_t> row = found.first_code) {
    refuse(
        "{}: {} is written like an identifier, and the labels may be classes or quantities.\nPass --task multiclass or "
        "--task "
        "regression.",
        place_of(labels, *row), quoted_label(labels, *row));
  }
  if (!found.whole || found.values.size() > kMostNumberedClasses) return {{TaskKind::regression}};
  return {{TaskKind::regression},
          "The labels are taken as quantities, for a regression. If they are classes, pass --task multiclass."};
}

InferredTask from_numbers(const LabelSpool& labels, const Survey& found, const LabelHints& hints) {
  check_placeholders(labels, hints);
  if (found.values.size() == 1 && !found.first_code && (hints.task != TaskKind::binary || !found.within_unit))
    refuse_constant(labels, labels.row(found.first_number.value_or(0)).text(0));
  // Codes such as 01 and 1 are two classes of one value.
  if (!hints.task && found.first_code && found.whole && found.values.size() <= 2)
    return from_classes(labels, {labels, false}, std::nullopt);
  InferredTask inferred = hints.task ? InferredTask{{*hints.task}} : task_of_numbers(labels, found, hints);
  LabelScheme& scheme = inferred.scheme;
  if (scheme.task == TaskKind::regression) return inferred;
  const bool two_classes = found.whole && (found.values.size() == 2 || found.first_code);
  if (scheme.task == TaskKind::binary && !two_classes) {
    scheme.classes = {"0", "1"};
    return inferred;
  }
  const ClassCensus census(labels, hints.classes_are_values);
  scheme = from_classes(labels, census, scheme.task).scheme;
  // Codes with decimals recur, and measurements hardly do.
  const bool are_measured = scheme.classes.size() > kMostNumberedClasses && 2 * scheme.classes.size() > found.labels;
  if (!found.whole && (found.within_unit || are_measured)) {
    refuse_column(labels, "the labels are fractions, and --task multiclass needs classes, or a column for each class",
                  "Pass --task regression, or --task binary for soft targets");
  }
  return inferred;
}

// Returns the classes of a column of true and false, in any mixture of spellings, and nothing for any other column.
std::optional<std::vector<std::string>> classes_of_truths(const LabelSpool& labels) {
  std::vector<std::string> spellings(2);
  bool is_mixed = false;
  const bool has_another = labels.any_cell([&](const LabelCells& block, size_t cell) {
    if (block.is_missing(cell)) return false;
    const std::optional<double> value = parse_yes_or_no(block.text(cell));
    if (!value) return true;
    std::string& spelling = spellings[static_cast<size_t>(*value)];
    if (spelling.empty()) spelling = block.text(cell);
    is_mixed |= spelling != block.text(cell) || !parse_truth(spelling);
    return false;
  });
  if (has_another) return std::nullopt;
  if (spellings[0].empty() || spellings[1].empty()) refuse_constant(labels, spellings[0] + spellings[1]);
  // Predicted classes are spelled as the labels are, if the labels use one spelling for each.
  return is_mixed ? std::vector<std::string>{"0", "1"} : spellings;
}

// Returns whether a single column under --task multilabel holds the targets of one label, and not tags.
bool holds_targets(const LabelSpool& labels) {
  return !labels.any_cell([](const LabelCells& block, size_t cell) {
    const std::optional<double> value = parse_number(block.cells[cell]);
    const bool is_a_class_number = value > 1.0 && *value == std::floor(*value);
    return !block.is_missing(cell) && !block.cells[cell].empty() &&
           (value ? is_a_class_number : !parse_truth(block.cells[cell]));
  });
}

InferredTask from_one_column(const LabelSpool& labels, const LabelHints& hints) {
  const std::optional<TaskKind>& task = hints.task;
  if (task == TaskKind::multilabel && !holds_targets(labels)) return from_tags(labels, hints);
  if (task == TaskKind::regression || task == TaskKind::multilabel) return {{*task}};
  const Survey found = survey(labels);
  const auto declared = hints.classes_are_values ? std::nullopt : declared_classes(labels.heading());
  if (!task && found.first_name) ClassCensus(labels, false).refuse_tags();
  if (declared && declared->are_numbered) return from_class_label(labels, declared->names, hints);
  if (auto classes = found.first_name ? classes_of_truths(labels) : std::nullopt)
    return {{.task = task.value_or(TaskKind::binary), .classes = *std::move(classes)}};
  if (!found.first_name && !declared) return from_numbers(labels, found, hints);

  const bool soft_binary = task == TaskKind::binary && found.values.size() > 1;
  const ClassCensus census(labels, hints.classes_are_values);
  // A few cells such as 12% among plain numbers are amounts too, and not class names.
  if (!task && !declared && found.first_number &&
      labels.row(found.first_name.value_or(0)).text(0).find_first_of("0123456789") != std::string_view::npos)
    census.refuse_written_numbers();
  if (found.first_number && !declared && (!task || soft_binary)) refuse_mixture(labels, found);
  if (!task && !declared) census.refuse_doubtful_names();
  if (!found.first_name) check_placeholders(labels, hints);
  return from_classes(labels, census, task);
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

InferredTask from_several_columns(const LabelSpool& labels, const LabelHints& hints) {
  const std::optional<TaskKind>& task = hints.task;
  if (task != TaskKind::regression) check_placeholders(labels, hints);
  if (task == TaskKind::binary) refuse_column(labels, "--task binary takes one label column", "Pass --task multilabel");
  if (task == TaskKind::multiclass) return {{.task = TaskKind::multiclass, .classes = labels.heading().columns}};
  if (task) return {{*task}};
  bool whole = true;
  const bool leaves_unit = labels.any_cell([&](const LabelCells& block, size_t cell) {
    if (block.is_missing(cell)) return false;
    const std::optional<double> value = block.number(cell);
    whole &= value == 0.0 || value == 1.0;
    // A cell that is no number is refused, with its place, when the targets are read.
    return !value || *value < 0 || *value > 1;
  });
  if (leaves_unit || (!whole && hints.were_amounts)) return {{TaskKind::regression}};
  if (!whole) ask_about_fractions(labels);
  return {
      {TaskKind::multilabel},
      is_one_hot(labels) ? "Each row has exactly one label. If they exclude each other, pass --task multiclass." : ""};
}

void require_amounts(const LabelSpool& labels) {
  const bool has_an_amount = labels.any_cell([](const LabelCells& block, size_t cell) {
    const double value = block.is_missing(cell) ? 0 : block.number(cell).value_or(0);
    return value != 0 && value != 1;
  });
  if (has_an_amount) return;
  refuse_column(labels, "the labels are classes, and --label-transform is for a regression",
                "Leave it out, or pass --task regression if they are quantities");
}

std::optional<size_t> place_of_positive(const LabelScheme& scheme, const LabelHints& hints) {
  if (!hints.positive.empty()) return scheme.place_of_positive(hints.positive);
  if (const std::optional<size_t> place = positive_among(scheme.classes, scheme.columns.front())) return place;
  // A ClassLabel's own class 1 is the positive one.
  return scheme.numbered_classes.empty() ? std::nullopt : std::optional<size_t>(1);
}

}  // namespace

InferredTask infer_task(const LabelSpool& labels, const LabelHints& given) {
  LabelHints hints = given;
  refuse_unlabelled_columns(labels);
  if (!hints.choices.empty()) return {scheme_of_choices(labels, hints)};
  if (hints.task == TaskKind::ranking) {
    if (labels.width() > 1)
      refuse_column(labels, "--task ranking takes one label for each candidate", "Name one column of grades");
    return {{.task = TaskKind::ranking,
             .columns = labels.heading().columns,
             .missing = hints.missing,
             .group = hints.group}};
  }
  if (hints.transform != LabelTransform::none && !hints.task) {
    require_amounts(labels);
    hints.task = TaskKind::regression;
  }
  InferredTask inferred = labels.width() == 1 ? from_one_column(labels, hints) : from_several_columns(labels, hints);
  LabelScheme& scheme = inferred.scheme;
  if (scheme.tag_column.empty()) scheme.columns = labels.heading().columns;
  scheme.list_column = labels.heading().list_column;
  scheme.transform = hints.transform;
  scheme.missing = hints.missing;
  if (scheme.task == TaskKind::regression) scheme.standardizing = hints.standardizing;
  scheme.classes_are_values = hints.classes_are_values;
  if (scheme.task == TaskKind::binary) {
    const std::optional<size_t> positive = place_of_positive(scheme, hints);
    if (positive == 0) std::swap(scheme.classes[0], scheme.classes[1]);
    scheme.positive_is_open = !positive;
  } else if (!hints.positive.empty()) {
    refuse("--positive: only a binary task has a positive class, and this one is {}.\nLeave it out.",
           name_of(scheme.task));
  }
  return inferred;
}

}  // namespace tightfit
