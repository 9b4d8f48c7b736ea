// Reads a table of any format a row at a time, and leaves out any rows of totals at its end.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/cells/row_tally.h"
#include "data/tables/dialect.h"
#include "data/tables/table_format.h"
#include "data/tables/totals.h"

namespace tightfit {

class TableReader {
 public:
  // Refuses a table that has no rows. The dialect is detected unless it is given.
  explicit TableReader(const Path& path, const TableHints& hints = {}, std::optional<Dialect> dialect = std::nullopt)
      : TableReader(TextFile(path, hints.flags.encoding), hints, dialect) {}
  TableReader(TextFile file, const TableHints& hints, std::optional<Dialect> dialect);

  const Path& path() const { return path_; }
  const TableFormat& format() const { return *format_; }
  const std::vector<std::string>& columns() const { return format_->columns(); }
  // These two tell the user how the rows so far have been read.
  std::string description() const;
  std::vector<std::string> notes() const;
  // Tries the exact name, and then ignores letter case and surrounding spaces. Refuses a name that two columns share.
  std::optional<size_t> find_column(std::string_view name) const;

  // Peeks at up to `count` rows, or fewer if they are long, without consuming them. Call it before `next`.
  const std::deque<Record>& first_rows(int64_t count);
  // Moves to the next row; the first call moves to the first.
  bool next();
  // Refuses a cell whose value is unknown: a formula that was never computed, or one in an unconverted column.
  std::string_view operator[](size_t column) const;
  // Returns a location such as `train.csv, line 7, column "text"`.
  std::string place(size_t column) const;
  int64_t line() const { return record_.line; }
  size_t row_bytes() const { return record_.fields.held_bytes() + format_->working_bytes(); }

 private:
  bool read(Record& row);
  bool read_ahead();

  Path path_;
  std::unique_ptr<TableFormat> format_;
  std::map<std::string, std::vector<size_t>> columns_by_folded_name_;
  Record record_;
  std::deque<Record> ahead_;
  std::vector<bool> is_unconverted_;  // of each column
  bool is_sheet_ = false;
  std::optional<Totals> totals_;  // none if every row is kept
  std::deque<Record> held_back_;  // rows that looked like totals, and the row of data after them
  RowTally left_out_;
};

}  // namespace tightfit
