// The `tightfit` command converts Parquet, Arrow and `datasets` folders to JSON Lines, and a workbook's sheet to CSV,
// before it becomes the engine. Flags and messages keep the names that the user gave.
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
  std::string origin;  // for people, such as "Parquet"
  bool is_sheet = false;

  // A column that its file declares to hold classes. Its cells have been written as the classes' names.
  struct Classes {
    std::vector<std::string> names;
    bool are_numbered = false;  // the file stored numbers for them, as a ClassLabel does, so their order has a meaning
  };
  std::map<std::string, Classes> classes;  // by the column's name
  // The names of all its columns, and of those among them whose cells were left out, since nothing named them. Both
  // are empty for a sheet or a frame.
  std::vector<std::string> columns;
  std::vector<std::string> unconverted;
};

// In a sheet's CSV, this and then its formula stand for a cell that has no saved value. XML has no such character.
inline constexpr char kUncomputedMark = '\1';

std::optional<ConvertedTable> converted_table(const Path& given);
// A bound on the command's memory while it converted them; 0 if there were none.
size_t conversion_bytes();

}  // namespace tightfit
