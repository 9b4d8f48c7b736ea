// Counts the rows that are read normally but may be mistakes, so that a note can mention them.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/frames.h"
#include "base/wording.h"

namespace tightfit {

struct RowTally {
  int64_t rows = 0;
  int64_t first_line = 0;

  void add(int64_t line) {
    if (rows++ == 0) first_line = line;
  }
  // `what` describes the text of those rows, as "is empty" does.
  std::string note(const Path& file, std::string_view what, int64_t all_rows) const {
    return fmt::format("{}: the text {} in {} of {}, first on {}.", file.string(), what, with_commas(rows),
                       counted(all_rows, "row"), line_in(file, first_line));
  }
};

}  // namespace tightfit
