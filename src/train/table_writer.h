#pragma once

#include <string_view>

#include "base/files.h"

namespace tightfit {

// A table that is written a cell at a time: CSV, or TSV if the name ends in .tsv.
class TableWriter {
 public:
  explicit TableWriter(const Path& path);

  const Path& path() const { return path_; }
  void cell(std::string_view text);
  void end_row();
  void commit() { file_.commit(); }

 private:
  Path path_;
  AtomicFile file_;
  char delimiter_;
  bool row_has_begun_ = false;
};

}  // namespace tightfit
