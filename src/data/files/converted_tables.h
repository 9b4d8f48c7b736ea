// Finds the tables that the `tightfit` command converted before it started the engine: Parquet, Arrow and `datasets`
// folders to JSON Lines, and a workbook's sheet to CSV. Flags and messages keep the names that the user gave.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace tightfit {

struct ConvertedTable {
  Path file;           // in UTF-8
  std::string origin;  // for messages, such as "Parquet"
  bool is_sheet = false;

  // Describes a column that its file declares to hold classes. Its cells have been written as the class names.
  struct Classes {
    std::vector<std::string> names;
    bool are_numbered = false;  // the file stored numbers for them, as a ClassLabel does, so their order has a meaning
  };
  std::map<std::string, Classes> classes;  // by the column's name
  // These list all the columns, and those whose cells were left out because no flag named them. Both are empty for a
  // sheet, and for a frame (data that Python passed in memory).
  std::vector<std::string> columns;
  std::vector<std::string> unconverted;
};

// In a sheet's CSV, a cell with no saved value is this byte and then its formula. XML cannot hold the byte.
inline constexpr char kUncomputedMark = '\1';

std::optional<ConvertedTable> converted_table(const Path& given);
// Returns a bound on the command's memory while it converted tables, or 0 if there were none.
size_t conversion_bytes();

}  // namespace tightfit
