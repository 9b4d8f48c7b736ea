#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/record_reader.h"

namespace tightfit {

// A CSV or TSV table, a row at a time. Every row is valid UTF-8 and as wide as the first, or is refused.
class TableReader {
 public:
  // Without a header the columns are "1", "2", ... Refuses a table that has no rows.
  TableReader(const Path& path, bool header) : TableReader(path, TextFile(path), header, std::nullopt) {}
  // Of a file that is open. The dialect is detected unless it is given.
  TableReader(const Path& path, TextFile file, bool header, std::optional<Dialect> dialect);

  const Path& path() const { return path_; }
  Dialect dialect() const { return dialect_; }
  const std::vector<std::string>& columns() const { return columns_; }
  std::optional<double> share_read() const { return reader_.file().share_read(); }
  // Refuses a name that two columns share.
  std::optional<size_t> find_column(std::string_view name) const;

  // Up to `count` rows, or fewer if they are long, without using them up. Call it before `next`.
  const std::deque<Record>& first_rows(int64_t count);
  // Moves to the next row; the first call moves to the first.
  bool next();
  std::string_view operator[](size_t column) const { return record_.fields[column]; }
  int64_t line() const { return record_.line; }

 private:
  bool read_record();
  void check_record() const;

  Path path_;
  RecordReader reader_;
  Dialect dialect_;
  bool header_;
  std::vector<std::string> columns_;
  Record record_;
  std::deque<Record> ahead_;
};

}  // namespace tightfit
