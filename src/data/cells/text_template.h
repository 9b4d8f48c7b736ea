// Builds one text from several columns, by a pattern such as "{title}: {body}". `{{` and `}}` are literal braces.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "text/text_range.h"

namespace tightfit {

class TextTemplate {
 public:
  // Refuses an unbalanced brace, and a pattern that names no column.
  explicit TextTemplate(std::string_view pattern);

  // The columns are in the pattern's order, with any repeats.
  const std::vector<std::string>& columns() const { return columns_; }
  // `cell` gives the row's value for a position in `columns()`.
  // The place of each value in the text is appended to `fields`.
  std::string filled(const std::function<std::string_view(size_t)>& cell, std::vector<TextRange>& fields) const;
  // Returns the template's own words after its last column.
  const std::string& ending() const { return literals_.back(); }
  bool has_one_column() const;
  // Lists each column once, in the order in which they first appear.
  std::vector<std::string> distinct_columns() const;
  // Returns the pattern with every column replaced by `column`.
  std::string pattern_for(std::string_view column) const;

 private:
  std::vector<std::string> columns_;
  std::vector<std::string> literals_ = {""};  // before, between and after the columns
};

}  // namespace tightfit
