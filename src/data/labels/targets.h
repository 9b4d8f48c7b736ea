// Parses label cells into the targets of the loss, and stores them for every row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/cells/class_names.h"
#include "data/labels/label_scheme.h"
#include "data/labels/label_spool.h"
#include "data/labels/tag_set.h"

namespace tightfit {

// A target of this or more counts as positive.
inline constexpr double kLeastPositive = 0.5;

// A row has one target for each logit. A class is stored as its number, and expanded to one-hot on demand.
class Targets {
 public:
  // Summarises the labels in one column of numbers, in their own unit.
  struct Column {
    int64_t missing = 0;
    float lowest = std::numeric_limits<float>::infinity();
    float highest = -std::numeric_limits<float>::infinity();
    bool whole = true;
  };

  Targets() = default;
  explicit Targets(LabelScheme scheme);

  // Refuses a label that the scheme cannot take, naming its location.
  void append(const LabelCells& labels);
  // Appends a whole table, and allocates only the memory that it needs.
  void append(const LabelSpool& labels);

  // Appends a row of a tagging task.
  void append(std::span<const WordTag> words);
  // Appends a row as `label` gives it, with a number for each output.
  void append_row(std::span<const float> labels);
  // Gives each candidate of a ranking the number of its group.
  void set_groups(std::vector<uint32_t> groups) { groups_ = std::move(groups); }

  // Records the range of the labels so far in the scheme, if they are whole numbers of a regression.
  void record_grades();

  const LabelScheme& scheme() const { return scheme_; }
  size_t rows() const { return values_.empty() ? 0 : values_.size() / width(); }
  size_t outputs() const { return scheme_.outputs(); }
  size_t bytes() const {
    return values_.size() * sizeof(float) + (tags_.size() + tag_ends_.size() + groups_.size()) * sizeof(uint32_t) +
           // Unlike the rest, these two double as they grow.
           3 * (word_tags_.size() * sizeof(WordTag) + word_ends_.size() * sizeof(size_t));
  }
  // Returns a label in the table's own unit, or NaN if it is missing.
  float label(size_t row, size_t output) const;
  // Returns the label on the scale of the logits, that is, after any transform.
  float at(size_t row, size_t output) const { return transformed(scheme_.transform, label(row, output)); }
  // Writes all of a row's targets, on that scale.
  void write(size_t row, std::span<float> out) const;
  bool has_a_label(size_t row) const;
  // Rows that a model has trained on count in no metric, though other folds still learn from them.
  void leave_unscored(const std::vector<bool>& rows);
  bool is_scored(size_t row) const { return unscored_.empty() || !unscored_[row]; }
  bool scores_every_row() const { return unscored_.empty(); }
  // These two say whether a row is stored as its class's number or its tags' numbers, not as a target for each output.
  bool holds_class_numbers() const { return scheme_.has_one_class() && scheme_.columns.size() == 1; }
  bool holds_tags() const { return !scheme_.tag_column.empty(); }
  // The tags are in ascending order.
  std::span<const uint32_t> tags_of(size_t row) const;
  std::span<const WordTag> words_of(size_t row) const;
  std::span<const uint32_t> groups() const { return groups_; }

  // Returns the output with the largest target, or the first of several that tie. The row must have a label.
  size_t largest(size_t row) const;

  const Column& column(size_t number) const { return columns_[number]; }
  bool are_whole_numbers() const;
  int64_t missing_labels() const;
  // Tells the user how many labels are missing. Returns "" if none are.
  std::string note_on_missing(std::string_view file) const;

 private:
  size_t width() const { return holds_tags() ? 1 : scheme_.columns.size(); }
  void append_respelled(const LabelCells& labels);
  std::optional<size_t> find_class(std::string_view text) const;
  void append_missing(size_t column);
  void append_classes(const LabelCells& labels);
  void append_tags(const LabelCells& labels);
  float number_in(const LabelCells& labels, size_t cell) const;
  void append_numbers(const LabelCells& labels);

  LabelScheme scheme_;
  std::optional<ClassIndex> index_;  // of the classes or the tags
  bool has_numbered_names_ = false;
  std::vector<float> values_;  // one for each cell; for a cell of tags or spans, 0 unless it is missing
  std::vector<uint32_t> tags_;
  std::vector<uint32_t> tag_ends_;
  std::vector<WordTag> word_tags_;
  std::vector<size_t> word_ends_;
  std::vector<uint32_t> groups_;
  std::vector<Column> columns_;
  std::vector<bool> unscored_;  // empty for none
};

}  // namespace tightfit
