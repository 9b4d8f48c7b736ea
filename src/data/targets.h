#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "data/label_cells.h"
#include "data/task.h"

namespace tightfit {

// What each row's logits should be. A class is stored as its number, and spread out to one-hot on demand.
class Targets {
 public:
  Targets() = default;
  explicit Targets(LabelScheme scheme);

  // Refuses a label that the scheme cannot take, naming its place.
  void append(const LabelCells& labels);

  const LabelScheme& scheme() const { return scheme_; }
  size_t rows() const { return values_.empty() ? 0 : values_.size() / scheme_.columns.size(); }
  size_t outputs() const { return scheme_.outputs(); }
  size_t bytes() const { return values_.size() * sizeof(float); }
  float at(size_t row, size_t output) const;
  // The output with the largest target; the first of equals.
  size_t largest(size_t row) const;

 private:
  bool holds_class_numbers() const { return scheme_.task == Task::multiclass && scheme_.columns.size() == 1; }
  void append_classes(const LabelCells& labels);
  void append_numbers(const LabelCells& labels);

  LabelScheme scheme_;
  std::vector<float> values_;  // one for each cell
};

}  // namespace tightfit
