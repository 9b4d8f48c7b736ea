#include "data/label_cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/wording.h"

namespace tightfit {

bool LabelCells::is_missing(size_t cell) const {
  // As pandas, NumPy, R, Python, SQL and Excel write them.
  constexpr auto kWords = std::to_array<std::string_view>({"", "<na>", "nan", "na", "none", "null", "n/a", "#n/a"});
  constexpr size_t kLongestWord = 4;
  if (columns.size() == 1 || cells[cell].size() > kLongestWord) return false;
  return std::ranges::count(kWords, ascii_lowercase(cells[cell])) > 0;
}

std::string_view LabelCells::text(size_t cell) const {
  if (cells[cell].empty()) refuse("{}: the label is empty.\nFill it in, or remove the row.", place(cell));
  return cells[cell];
}

std::optional<double> LabelCells::number(size_t cell) const {
  const std::optional<double> value = parse_number(text(cell));
  if (value || columns.size() == 1) return value;
  const std::string word = ascii_lowercase(cells[cell]);
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  return std::nullopt;
}

std::string LabelCells::row_place(size_t row) const {
  return fmt::format("{}, {} {}", file, in_array ? "row" : "line", lines[row]);
}

std::string LabelCells::place(size_t cell) const {
  return fmt::format("{}, column {}", row_place(cell / columns.size()), in_quotes(columns[cell % columns.size()]));
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  const size_t start = text.find_first_not_of(spaces);
  return start == std::string_view::npos ? "" : text.substr(start, text.find_last_not_of(spaces) + 1 - start);
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  if (error != std::errc{} || stop != end || !std::isfinite(value)) return std::nullopt;
  return value == 0 ? 0 : value;  // -0 is 0
}

std::string class_name(double value) { return fmt::format("{}", value); }

}  // namespace tightfit
