// Tells a spreadsheet's row of totals from a row of data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "data/cells/string_list.h"

namespace tightfit {

// Totals looks at all the columns, not only those that a job asks for, so every reading of a table finds the same rows.
class Totals {
 public:
  // Counts a row of data.
  void add(const StringList& row, size_t columns);
  // Returns whether the row is marked as a summary, by a word such as "Total" or by having no text, and its numbers sum
  // up the rows that were added.
  bool is_summary(const StringList& row) const;

 private:
  // This says how well one cell of a row agrees with the row being a summary.
  enum class Agreement : uint8_t {
    none,
    possible,  // it would be a likely value in a row of data too
    certain,
  };

  struct Column {
    double sum = 0;
    double least = std::numeric_limits<double>::infinity();
    double greatest = -std::numeric_limits<double>::infinity();
    double squared_rounding = 0;  // of the numbers as they were written
    int64_t numbers = 0;
    int64_t nonzero = 0;
    int64_t texts = 0;
    size_t text_bytes = 0;

    Agreement agreement(std::string_view cell, bool may_be_mean) const;
  };

  std::vector<Column> columns_;
  size_t wordiest_ = 0;
};

}  // namespace tightfit
