// Makes rows for a model from texts that were given directly, and not in a table.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "data/rows/row_source.h"
#include "tasks/model_record.h"
#include "tightfit/options.h"

namespace tightfit {

// A row takes one text for each column that the model reads: those of --text or --template, and then any choices.
class TextLayout {
 public:
  // Any --text or --template in `given` replaces the record's.
  TextLayout(const ModelRecord& record, const Columns& given);

  // The list has one empty name for a model that does not know its column.
  const std::vector<std::string>& columns() const { return columns_; }
  const std::string& text_template() const { return text_template_; }

  // Several texts are matched to columns by name, so another layout must have the same columns, in any order.
  bool can_take(const TextLayout& other) const;
  // Puts whole rows of texts from that layout's order into this one's.
  std::vector<std::string> reordered(std::span<const std::string> texts, const TextLayout& other) const;

  // `texts` holds a whole number of rows.
  RowChunk rows_of(std::span<const std::string> texts) const;

 private:
  std::string text_template_;
  std::vector<std::string> columns_;
  size_t choices_;
  std::optional<TagUnit> tag_unit_;
};

}  // namespace tightfit
