// What the label columns of a table mean: the kind of task, its classes and its transform.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/labels/label_transform.h"

namespace tightfit {

enum class TaskKind : uint8_t { binary, multiclass, multilabel, regression };

inline constexpr std::array<std::string_view, 4> kTaskNames = {"binary", "multiclass", "multilabel", "regression"};

inline std::string_view name_of(TaskKind task) { return kTaskNames.at(static_cast<size_t>(task)); }
std::optional<TaskKind> task_named(std::string_view name);

// How a regression's targets are standardised for the loss. An output layer with no bias can undo only a scaling.
enum class Standardizing : uint8_t { none, scale, shift_and_scale };

// How a table's label columns correspond to a model's logits.
struct LabelScheme {
  TaskKind task = TaskKind::binary;
  std::vector<std::string> columns;
  // Binary: the negative class, then the positive. Multiclass: one for each logit. Otherwise empty.
  std::vector<std::string> classes;
  // A label may also give a class by its position, as the data sets of stock classifiers do.
  bool accepts_positions = false;

  // Of a regression on whole numbers, such as grades: each label's lowest and highest. Otherwise empty.
  std::vector<std::array<double, 2>> grades;
  std::string list_column;  // the table's column of lists, if `columns` are their items
  LabelTransform transform = LabelTransform::none;
  std::string tag_column;            // the table's column of tags, if `columns` are those tags
  std::vector<std::string> missing;  // --missing-label
  // Nothing has said which class is the positive one, so it is merely the later.
  bool positive_is_open = false;
  // A number names its class by its value alone, so 1.10 is the class 1.1. Runs of format 1 were trained like that.
  bool classes_are_values = false;
  Standardizing standardizing = Standardizing::none;
  // A ClassLabel's names in the order of its numbers, which `classes` may not keep. Otherwise empty.
  std::vector<std::string> numbered_classes;

  size_t outputs() const { return task == TaskKind::multiclass ? classes.size() : columns.size(); }
  bool are_amounts() const { return task == TaskKind::regression; }
  // What --label is for these labels.
  std::vector<std::string> table_columns() const;
  // What --positive is for these labels. It is empty unless the task is binary and its positive class is settled.
  std::string positive_name() const;
  // The place of the class that --positive names. Refuses a name that is no class.
  size_t place_of_positive(const std::string& name) const;
  // The name that a ClassLabel gives to a number, or null.
  const std::string* numbered_class(std::optional<double> number) const;
  // Whether a binary task's labels are 0 and 1, between which they may then take any value.
  bool is_zero_and_one() const;
  // What each logit stands for.
  std::vector<std::string> output_names() const;
  // For people: the task, with its classes or columns.
  std::string description() const;
};

}  // namespace tightfit
