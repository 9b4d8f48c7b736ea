// Declares the interface that the reader of each table format, such as CSV or JSON, implements.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/tables/record_reader.h"

namespace tightfit {

// Every row that a format returns is valid UTF-8 and has a field for every column. Any other row is refused.
class TableFormat {
 public:
  virtual ~TableFormat() = default;

  virtual const std::vector<std::string>& columns() const = 0;
  virtual bool next(Record& row) = 0;
  virtual const TextFile& file() const = 0;
  virtual std::optional<Dialect> dialect() const { return std::nullopt; }
  // These two describe the rows read so far to the user.
  virtual std::string description() const = 0;
  virtual std::vector<std::string> notes() const { return {}; }
  // Returns the memory that the longest row so far has taken, apart from its fields.
  virtual size_t working_bytes() const { return 0; }
};

}  // namespace tightfit
