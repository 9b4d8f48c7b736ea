#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/tables/record_reader.h"

namespace tightfit {

// The rows of a table in one format. Each is valid UTF-8 and has a field for every column, or is refused.
class TableFormat {
 public:
  virtual ~TableFormat() = default;

  virtual const std::vector<std::string>& columns() const = 0;
  virtual bool next(Record& row) = 0;
  virtual const TextFile& file() const = 0;
  virtual std::optional<Dialect> dialect() const { return std::nullopt; }
  // For people. These two are about the rows read so far.
  virtual std::string description() const = 0;
  virtual std::vector<std::string> notes() const { return {}; }
  // What the longest row so far has taken beside its fields.
  virtual size_t working_bytes() const { return 0; }
};

}  // namespace tightfit
