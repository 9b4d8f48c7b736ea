// Holds label cells as they were written, and parses the numbers, truth values and missing values in them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/cells/string_list.h"

namespace tightfit {

// This is appended to an error about labels that are optional.
inline constexpr std::string_view kHowNotToScore = "\nTo predict this table without scoring it, remove its labels.";

// Holds the labels of some rows as text, with their file and lines for messages.
struct LabelCells {
  std::string file;
  std::vector<std::string> columns;
  StringList cells;            // row by row, without the spaces around them
  std::vector<int64_t> lines;  // of each row
  bool in_array = false;       // `lines` then holds row numbers, from 0
  std::string list_column;     // the table's column of lists, if `columns` are their items

  bool is_respelled = false;  // it has been through `respelled`

  // `respelled` replaces a value that --missing-label names with this byte, which UTF-8 never has.
  static constexpr std::string_view kMissing = "\xfe";

  // A word such as NA is a missing label only among several columns, since in a single one it may name a class.
  bool is_missing(size_t cell) const;
  // Refuses an empty cell.
  std::string_view text(size_t cell) const;
  // Among several columns, true and false count as 1 and 0. In a single column they are names.
  std::optional<double> number(size_t cell) const;
  // Returns a location such as `train.csv, line 7` or `y.npy, row 5`.
  std::string row_place(size_t row) const;
  // Returns a location such as `column "toxic"` or `column "y", item 3 ("y_2")`.
  std::string column_place(size_t column) const;
  // Returns a location such as `train.csv, line 7, column "toxic"`.
  std::string place(size_t cell) const;
};

inline bool is_space(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }
// Removes the spaces, tabs and line breaks around the text.
std::string_view trimmed(std::string_view text);
// Returns nothing unless the whole of `text` is a finite number.
std::optional<double> parse_number(std::string_view text);
// Returns 1 for "true" and 0 for "false", in any letter case.
std::optional<double> parse_truth(std::string_view text);
// Accepts what `parse_truth` does, and the numbers 1 and 0 however they are written.
std::optional<double> parse_yes_or_no(std::string_view text);
// Returns whether `text` is empty, or is a word such as NA or nan.
bool means_missing(std::string_view text);

}  // namespace tightfit
