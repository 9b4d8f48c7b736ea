#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/files.h"
#include "train/observer.h"

namespace tightfit {

// A table that is written a cell at a time: CSV, or TSV if the name ends in .tsv.
class TableWriter {
 public:
  // With `escapes_formulas`, an apostrophe goes before each cell that a spreadsheet would run.
  TableWriter(const Path& path, bool escapes_formulas);

  const Path& path() const { return path_; }
  void cell(std::string_view text);
  void number(float value);
  // A cell that has to match another file's byte for byte, as a submission's id does.
  void copied_cell(std::string_view text);
  void end_row();
  // Says whether there were such cells.
  void commit(Observer& observer);

 private:
  void write(std::string_view text);

  Path path_;
  AtomicFile file_;
  char delimiter_;
  bool escapes_formulas_;
  bool row_has_begun_ = false;
  int64_t formulas_ = 0;
  std::string first_formula_;
};

}  // namespace tightfit
