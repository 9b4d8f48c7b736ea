// Builds the pieces of an HTML page. All text from the user must pass through `escaped`.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/figures.h"

namespace tightfit {

inline constexpr size_t kLongestName = 60;

// Makes text safe inside an element or a quoted attribute. Control characters are spelled out, and what lies past
// `most_bytes` becomes an ellipsis.
std::string escaped(std::string_view text, size_t most_bytes = kLongestName);
// Works like `escaped`, but keeps line breaks.
std::string escaped_lines(std::string_view text, size_t most_bytes);
// Formats a number of any magnitude to about four digits, and NaN as a dash.
std::string shown_number(double value);
// Does the same for one of several numbers that are compared.
std::string shown_number(double value, const FigureFormat& format);

// All the functions below take HTML, and escape nothing.

std::string element(std::string_view tag, std::string_view content, std::string_view style = "");
std::string remark(std::string_view content);
// Says that only the first `shown` items are listed, or returns "" if those are all.
std::string remark_on_rest(size_t shown, size_t all, std::string_view what);
// Returns "" if there is no content.
std::string section(std::string_view id, std::string_view title, std::string_view content);
std::string card(std::string_view title, std::string_view detail, std::string_view content,
                 std::string_view style = "");

class HtmlTable {
 public:
  struct Column {
    std::string title;
    std::string style = "number";
  };

  explicit HtmlTable(std::vector<Column> columns) : columns_(std::move(columns)) {}
  void add_row(std::span<const std::string> cells);
  std::string html() const;

 private:
  std::vector<Column> columns_;
  std::string rows_;
};

}  // namespace tightfit
