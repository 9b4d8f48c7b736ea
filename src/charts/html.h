// The pieces of a page. Users' text passes through `escaped` on its way there.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tightfit {

inline constexpr size_t kLongestName = 60;

// Safe as an element's text and in a quoted attribute. Control characters are spelled out, and what lies past
// `most_bytes` becomes an ellipsis.
std::string escaped(std::string_view text, size_t most_bytes = kLongestName);
// The same, but line ends stay.
std::string escaped_lines(std::string_view text, size_t most_bytes);
// Four decimals or so, at any magnitude. A dash for NaN.
std::string shown_number(double value);

// The arguments of all that follows are markup.

std::string element(std::string_view tag, std::string_view content, std::string_view style = "");
std::string remark(std::string_view content);
// Says that only the first `shown` are there. Empty if those are all.
std::string remark_on_rest(size_t shown, size_t all, std::string_view what);
// Empty without content.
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
