#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "data/label_spool.h"
#include "data/task.h"

namespace tightfit {

// A target of this or more counts as positive.
inline constexpr double kLeastPositive = 0.5;

// What each row's logits should be. A class is stored as its number, and spread out to one-hot on demand.
class Targets {
 public:
  // Of the labels in one column of numbers, in their own unit.
  struct Column {
    int64_t missing = 0;
    float lowest = std::numeric_limits<float>::infinity();
    float highest = -std::numeric_limits<float>::infinity();
    bool whole = true;
  };

  Targets() = default;
  explicit Targets(LabelScheme scheme);

  // Refuses a label that the scheme cannot take, naming its place.
  void append(const LabelCells& labels);
  // The same for a whole table, for which it takes just the memory that is needed.
  void append(const LabelSpool& labels);

  // Puts the range of the labels so far into the scheme, if they are grades.
  void record_grades();

  const LabelScheme& scheme() const { return scheme_; }
  size_t rows() const { return values_.empty() ? 0 : values_.size() / scheme_.columns.size(); }
  size_t outputs() const { return scheme_.outputs(); }
  size_t bytes() const { return values_.size() * sizeof(float); }
  // In the table's own unit. NaN for a missing label, which only a multilabel or regression task with several columns
  // can have.
  float label(size_t row, size_t output) const;
  // The same on the scale of the logits.
  float at(size_t row, size_t output) const { return transformed(scheme_.transform, label(row, output)); }
  bool has_a_label(size_t row) const;
  // The output with the largest target; the first of equals.
  size_t largest(size_t row) const;

  const Column& column(size_t number) const { return columns_[number]; }
  bool are_whole_numbers() const;
  int64_t missing_labels() const;
  // For people: how many labels are missing, or "".
  std::string note_on_missing(std::string_view file) const;

 private:
  bool holds_class_numbers() const { return scheme_.task == Task::multiclass && scheme_.columns.size() == 1; }
  void append_classes(const LabelCells& labels);
  void append_numbers(const LabelCells& labels);

  LabelScheme scheme_;
  std::vector<float> values_;  // one for each cell
  std::vector<Column> columns_;
};

}  // namespace tightfit
