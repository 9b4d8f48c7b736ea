// Keeps a file that quotes a table's rows from being more readable than that table.
#pragma once

#include <sys/types.h>

#include <vector>

#include "base/files.h"

namespace tightfit {

// While one exists, each `AtomicFile` that its thread creates can be read only by those who can read all the tables.
class QuotedTables {
 public:
  // Empty paths are left out.
  explicit QuotedTables(std::vector<Path> tables);
  QuotedTables(const QuotedTables&) = delete;
  QuotedTables& operator=(const QuotedTables&) = delete;
  ~QuotedTables();

  // The mode to create the file with, before the umask.
  static mode_t mode_for(const Path& file);

 private:
  std::vector<Path> tables_;
  const QuotedTables* outer_;
};

}  // namespace tightfit
