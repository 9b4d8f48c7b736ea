// Declares the formats in which a `TableWriter` can write.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "base/files.h"
#include "base/observer.h"

namespace tightfit {

class OutputFormat {
 public:
  enum class Cell : uint8_t { text, copied, number };

  virtual ~OutputFormat() = default;
  // The first row names the columns.
  virtual void add(std::string_view text, Cell kind) = 0;
  // Fixes the type of the column that was just named as text or as floats, whatever cells it gets.
  virtual void declare(Cell /*kind*/) {}
  virtual void end_row() = 0;
  virtual void commit(Observer& observer) = 0;
};

// Says which cells of CSV or TSV get an apostrophe before them, so that a spreadsheet takes them for text.
enum class Escaping : uint8_t {
  none,
  harmful,  // those that could run anything, unless they are copied
  all,      // those that start as a formula does, and are no number
};
std::unique_ptr<OutputFormat> delimited_format(const Path& path, char delimiter, Escaping escaping);

// In these two, a column holds floats if its cells are numbers, integers if all its texts print as such, and else text.
std::unique_ptr<OutputFormat> json_lines_format(const Path& path);
std::unique_ptr<OutputFormat> parquet_format(const Path& path);

}  // namespace tightfit
