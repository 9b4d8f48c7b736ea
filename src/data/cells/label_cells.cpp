#include "data/cells/label_cells.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/frames.h"
#include "base/wording.h"

namespace tightfit {

bool LabelCells::is_missing(size_t cell) const {
  return cells[cell] == kMissing || (columns.size() > 1 && means_missing(cells[cell]));
}

std::string_view LabelCells::text(size_t cell) const {
  if (cells[cell].empty())
    refuse("{}: the label is empty.\nFill it in, or pass --missing-label NA to leave such rows out.", place(cell));
  return cells[cell];
}

std::optional<double> LabelCells::number(size_t cell) const {
  const std::optional<double> value = parse_number(text(cell));
  return value || columns.size() == 1 ? value : parse_truth(cells[cell]);
}

std::string LabelCells::row_place(size_t row) const {
  return in_array ? fmt::format("{}, row {}", file, lines[row])
                  : fmt::format("{}, {}", file, line_in(file, lines[row]));
}

std::string LabelCells::column_place(size_t column) const {
  if (list_column.empty()) return "column " + in_quotes(columns[column]);
  return fmt::format("column {}, item {} ({})", in_quotes(list_column), column + 1, in_quotes(columns[column]));
}

std::string LabelCells::place(size_t cell) const {
  return fmt::format("{}, {}", row_place(cell / columns.size()), column_place(cell % columns.size()));
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  if (error != std::errc{} || stop != end || !std::isfinite(value)) return std::nullopt;
  return value == 0 ? 0 : value;  // -0 is 0
}

std::optional<double> parse_truth(std::string_view text) {
  const std::string word = ascii_lowercase(text);
  if (word == "true" || word == "false") return word == "true" ? 1 : 0;
  return std::nullopt;
}

std::optional<double> parse_yes_or_no(std::string_view text) {
  const std::optional<double> number = parse_number(text);
  return number == 0.0 || number == 1.0 ? number : parse_truth(text);
}

bool means_missing(std::string_view text) {
  // pandas, NumPy, R, Python, SQL and Excel write missing values like this.
  constexpr auto kWords = std::to_array<std::string_view>({"<na>", "nan", "na", "none", "null", "n/a", "#n/a"});
  constexpr size_t kLongestWord = 4;
  if (text.empty()) return true;
  if (text.size() > kLongestWord || (text.front() >= '0' && text.front() <= '9')) return false;
  return std::ranges::count(kWords, ascii_lowercase(text)) > 0;
}

}  // namespace tightfit
