// The `tightfit` command converts Parquet and Arrow to JSON Lines, and a workbook's sheet to CSV, before it becomes the
// engine. Flags and messages keep the names that the user gave.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/files.h"

namespace tightfit {

struct ConvertedTable {
  Path file;           // in UTF-8
  std::string origin;  // for people, such as "Parquet"
  bool is_sheet = false;
};

std::optional<ConvertedTable> converted_table(const Path& given);
// A bound on the command's memory while it converted them; 0 if there were none.
size_t conversion_bytes();

}  // namespace tightfit
