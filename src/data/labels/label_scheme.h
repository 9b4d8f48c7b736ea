// Describes what the label columns of a table mean: the kind of task, its classes and its transform.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/cells/tagged_text.h"
#include "data/labels/label_transform.h"

namespace tightfit {

enum class TaskKind : uint8_t { binary, multiclass, multilabel, regression, tokens, choice, ranking };

inline constexpr std::array<std::string_view, 7> kTaskNames = {"binary", "multiclass", "multilabel", "regression",
                                                               "tokens", "choice",     "ranking"};

inline std::string_view name_of(TaskKind task) { return kTaskNames.at(static_cast<size_t>(task)); }
std::optional<TaskKind> task_named(std::string_view name);
// These say which options go with a value of --task: --positive, --label-transform, and a column of tags.
inline bool takes_positive(std::string_view task) { return task_named(task) == TaskKind::binary; }
inline bool takes_amounts(std::string_view task) { return task_named(task) == TaskKind::regression; }
inline bool takes_tags(std::string_view task) { return task_named(task) == TaskKind::multilabel; }

// Says how a regression's targets are standardised for the loss. An output layer with no bias can undo only a scaling.
enum class Standardizing : uint8_t { none, scale, shift_and_scale };

// Says how a table's label columns correspond to a model's logits.
struct LabelScheme {
  TaskKind task = TaskKind::binary;
  std::vector<std::string> columns;
  // A binary task has the negative class and then the positive, and multiclass has one for each logit.
  // A tagger's classes are its tags, and those of a choice are how the labels spell each. Other tasks have none.
  std::vector<std::string> classes;
  // A label may also give a class by its index, as the data sets of Transformers classifiers do.
  bool accepts_positions = false;

  // For a regression on whole numbers, such as grades, this has each label's lowest and highest. Otherwise it is empty.
  std::vector<std::array<double, 2>> grades;
  std::string list_column;  // the table's column of lists, if `columns` are their items
  LabelTransform transform = LabelTransform::none;
  std::string tag_column;            // the table's column of tags, if `columns` are those tags
  std::vector<std::string> missing;  // --missing-label
  // Nothing has said which class is the positive one, so the later of the two is taken.
  bool positive_is_open = false;
  // A number names its class by its value alone, so 1.10 is the class 1.1. Runs of format 1 were trained like that.
  bool classes_are_values = false;
  Standardizing standardizing = Standardizing::none;
  // For a `datasets` ClassLabel, this has the names in the order of their numbers, which `classes` may not keep.
  std::vector<std::string> numbered_classes;

  TagUnit tag_unit = TagUnit::word;
  double f_beta = 0;                 // a tagger's metrics include this F-score, unless it is 0
  std::vector<std::string> choices;  // their columns
  std::string group;                 // the column that joins a ranking's candidates

  // Whether a row's label is one of its `classes`.
  bool has_one_class() const { return task == TaskKind::multiclass || task == TaskKind::choice; }
  bool tags_words() const { return task == TaskKind::tokens; }
  bool ranks() const { return task == TaskKind::ranking; }
  size_t outputs() const { return has_one_class() || tags_words() ? classes.size() : columns.size(); }
  // Returns the width of the model's output layer, which scores one choice at a time.
  size_t logits() const { return task == TaskKind::choice ? 1 : outputs(); }
  bool are_amounts() const { return task == TaskKind::regression; }
  // Returns the value of --label that selects these labels.
  std::vector<std::string> table_columns() const;
  // Returns the value of --positive for these labels: "" unless the task is binary and its positive class is settled.
  std::string positive_name() const;
  // Returns the index of the class that --positive names. Refuses a name that is not a class.
  size_t place_of_positive(const std::string& name) const;
  // Returns the name that a ClassLabel gives to a number, or null.
  const std::string* numbered_class(std::optional<double> number) const;
  // Returns whether a binary task's classes are 0 and 1. A label may then be any value between them.
  bool is_zero_and_one() const;
  // Returns what each logit stands for.
  std::vector<std::string> output_names() const;
  // Whether the logits of models with these two schemes can be averaged or compared.
  bool means_the_same_as(const LabelScheme& other) const {
    return task == other.task && output_names() == other.output_names() && transform == other.transform &&
           classes == other.classes;
  }
  // Describes the task to the user, with its classes or columns.
  std::string description() const;
};

}  // namespace tightfit
