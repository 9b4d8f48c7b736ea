// Writes a table a cell at a time, in the format that its file name ends in.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "base/files.h"
#include "base/observer.h"
#include "outputs/output_format.h"

namespace tightfit {

// The first row names the columns.
class TableWriter {
 public:
  // Returns the memory that writing such a file takes. Refuses a name whose format cannot be written.
  static size_t held_bytes(const Path& path);

  // In CSV and TSV, an apostrophe goes before each cell that a spreadsheet would run. With `escapes_formulas` it also
  // goes before plain ids such as -dQw4, and before copied cells.
  TableWriter(const Path& path, bool escapes_formulas);

  const Path& path() const { return path_; }
  void cell(std::string_view text);
  void number(float value);
  // Writes a cell that has to match another file's byte for byte, as a submission's id does.
  void copied_cell(std::string_view text);
  // Fixes the type of the column that was just named, in a format that has types.
  void declare(OutputFormat::Cell kind) { format_->declare(kind); }
  void end_row();
  // Finishes the file, and tells the user of any cells that were escaped or that a spreadsheet would run.
  void commit(Observer& observer);

 private:
  Path path_;
  std::unique_ptr<OutputFormat> format_;
};

}  // namespace tightfit
