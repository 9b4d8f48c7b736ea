#pragma once

#include <string>
#include <vector>

#include "data/tables/record_reader.h"
#include "tightfit/options.h"

namespace tightfit {

// What is known of a table before it is opened.
struct TableHints {
  bool header = true;
  std::vector<std::string> names;  // that its header should have; they tell it from a title
  Reading flags;
  bool keeps_totals = false;
};

// The separator and the lines above the table, from the file's first lines.
Dialect detect_layout(const TextFile& file, const TableHints& hints);
// The same with the quoting. To learn that of a TSV file, it is read through, unless it is a pipe.
Dialect detect_dialect(const TextFile& file, const TableHints& hints);

// "comma", "tab", ...
std::string name_of_delimiter(char delimiter);

}  // namespace tightfit
