// Reads the columns of --choices, and names the column of an answer that is given as a choice's own text.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/rows/row_source.h"
#include "data/tables/table_reader.h"

namespace tightfit {

class ChoiceColumns {
 public:
  // The table must outlive this object. `names` are those of `columns`.
  ChoiceColumns(TableReader& table, std::vector<size_t> columns, std::vector<std::string> names,
                std::optional<size_t> answer_column);

  // Appends the choices of the table's present row.
  void append_row(RowChunk& chunk) const;
  // Returns the present row's label, or the name of the column that it repeats.
  std::string_view answer(std::string_view label) const;

 private:
  const TableReader* table_;
  std::vector<size_t> columns_;
  std::vector<std::string> names_;
  bool answers_are_texts_ = false;
};

}  // namespace tightfit
