// Reads a table's column of token ids, with the attention mask and the token types that a tokenizer wrote beside it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "data/rows/row_source.h"
#include "data/tables/table_reader.h"

namespace tightfit {

class IdColumns {
 public:
  // `ids` is that column's index. With `ids_alone`, the mask and types are ignored. `table` must outlive this object.
  IdColumns(const TableReader& table, size_t ids, bool ids_alone);

  bool has_mask() const { return mask_.has_value(); }
  // Returns a phrase for the user such as `, with "attention_mask"`, or "" if the ids are alone.
  std::string description() const;
  // Appends the table's current row to the chunk.
  void append_row(RowChunk& chunk) const;

 private:
  std::optional<size_t> find_beside(std::string_view name) const;

  const TableReader& table_;
  size_t ids_;
  std::optional<size_t> mask_;
  std::optional<size_t> types_;
};

}  // namespace tightfit
