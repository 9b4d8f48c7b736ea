// Detects how a delimited table is written: its separator, its quoting and any title lines above it.
#pragma once

#include <string>
#include <vector>

#include "data/tables/record_reader.h"
#include "tightfit/options.h"

namespace tightfit {

// Holds what is known of a table before it is opened.
struct TableHints {
  bool header = true;
  std::vector<std::string> names;  // columns that are expected; they tell the header from a title line
  Reading flags;
  bool keeps_totals = false;
  bool is_conll = false;
};

// Finds the separator and the number of lines above the table, from the file's first lines.
Dialect detect_layout(const TextFile& file, const TableHints& hints);
// Finds the layout and also the quoting. For that, a TSV file is read to its end, unless it is a pipe.
Dialect detect_dialect(const TextFile& file, const TableHints& hints);

// Returns a name such as "comma" or "tab".
std::string name_of_delimiter(char delimiter);

}  // namespace tightfit
