// The `tightfit` command converts Parquet and Arrow to JSON Lines, and a workbook's sheet to CSV, before it becomes the
// engine. Flags and messages keep the names that the user gave.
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
};

std::optional<ConvertedTable> converted_table(const Path& given);
// A bound on the command's memory while it converted them; 0 if there were none.
size_t conversion_bytes();

}  // namespace tightfit
