#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/cells/string_list.h"

namespace tightfit {

// Ends a refusal of labels that need not be there.
inline constexpr std::string_view kHowNotToScore = "\nTo predict this table without scoring it, remove its labels.";

// Some rows' labels as they were written, with their places for messages.
struct LabelCells {
  std::string file;
  std::vector<std::string> columns;
  StringList cells;            // row by row, without the spaces around them
  std::vector<int64_t> lines;  // of each row
  bool in_array = false;       // `lines` then holds row numbers, from 0
  std::string list_column;     // the table's column of lists, if `columns` are their items

  bool is_respelled = false;  // it has been through `respelled`

  // What `respelled` leaves of a value that --missing-label names. UTF-8 never has this byte.
  static constexpr std::string_view kMissing = "\xfe";

  // A word such as NA is a missing label only among several columns, since in a single one it may name a class.
  bool is_missing(size_t cell) const;
  // Refuses an empty cell.
  std::string_view text(size_t cell) const;
  // Among several columns, true and false count as 1 and 0. In a single column they are names.
  std::optional<double> number(size_t cell) const;
  // `train.csv, line 7` or `y.npy, row 5`
  std::string row_place(size_t row) const;
  // `column "toxic"` or `column "y", item 3 ("y_2")`
  std::string column_place(size_t column) const;
  // `train.csv, line 7, column "toxic"`
  std::string place(size_t cell) const;
};

inline bool is_space(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }
// Without the spaces and line breaks around it.
std::string_view trimmed(std::string_view text);
// The whole of `text` as a finite number.
std::optional<double> parse_number(std::string_view text);
// 1 for true and 0 for false, in any case.
std::optional<double> parse_truth(std::string_view text);
// The same, and the numbers 1 and 0 however they are written.
std::optional<double> parse_yes_or_no(std::string_view text);
// Whether `text` is empty, or is a word such as NA or nan.
bool means_missing(std::string_view text);

}  // namespace tightfit
