// Keeps all of a table's labels on disk, as they were written, until the task is known.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/scratch_file.h"
#include "data/cells/label_cells.h"
#include "data/labels/label_spelling.h"

namespace tightfit {

// Only a block of rows is in memory at a time, and a table of one block needs no file.
class LabelSpool {
 public:
  // Labels whose task is still to be found are respelled as they come.
  explicit LabelSpool(std::optional<LabelSpelling> spelling = std::nullopt) : spelling_(std::move(spelling)) {}

  // The chunks must come in order from one table, which may be split over several files.
  void append(const LabelCells& chunk);

  // Returns the file and the columns, without any row.
  const LabelCells& heading() const { return heading_; }
  size_t width() const { return heading_.columns.size(); }
  size_t rows() const { return rows_; }
  // Returns the most memory that the spool holds, including while it is read.
  size_t held_bytes() const { return 2 * largest_block_bytes_ + blocks_.size() * sizeof(Block); }

  // Calls `test` on each block of rows in turn, until it returns true.
  bool any_block(const std::function<bool(const LabelCells&)>& test) const;
  // Calls `test(block, cell)` on each cell in turn, until it returns true.
  template <class Test>
  bool any_cell(Test test) const {
    return any_block([&](const LabelCells& block) {
      for (size_t cell = 0; cell < block.cells.size(); ++cell) {
        if (test(block, cell)) return true;
      }
      return false;
    });
  }
  // Calls `visit(block, cell, row)` for each label that is not missing.
  template <class Visit>
  void each_label(Visit visit) const {
    size_t cells = 0;
    any_cell([&](const LabelCells& block, size_t cell) {
      if (!block.is_missing(cell)) visit(block, cell, cells / width());
      ++cells;
      return false;
    });
  }

  // Returns one row. This takes a search, so use it only for messages.
  LabelCells row(size_t number) const;

 private:
  struct Block {
    uint64_t offset = 0;
    size_t bytes = 0;
    size_t file = 0;  // among `files_`
  };

  void append_as_it_is(const LabelCells& chunk);
  void write_pending();

  std::optional<LabelSpelling> spelling_;
  LabelCells heading_;
  std::vector<std::string> files_;
  size_t rows_ = 0;
  std::optional<ScratchFile> file_;
  std::vector<Block> blocks_;  // in the file
  std::string pending_;        // the rows after those
  size_t pending_bytes_ = 0;   // what those rows take as LabelCells
  size_t largest_block_bytes_ = 0;
};

}  // namespace tightfit
