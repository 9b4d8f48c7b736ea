#include "data/tables/totals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <string>

#include "base/wording.h"
#include "data/cells/column_names.h"
#include "data/cells/label_cells.h"
#include "data/files/converted_tables.h"
#include "text/unicode.h"

namespace tightfit {
namespace {

constexpr size_t kLongestCell = 40;
// With fewer numbers, one may be the sum of the others by chance, as in 1, 2, 3.
constexpr int64_t kFewestTerms = 3;
constexpr auto kSumWords =
    std::to_array<std::string_view>({"total",          "totals", "subtotal", "sum",    "sums",   "overall", "gesamt",
                                     "gesamtergebnis", "summe",  "ergebnis", "totale", "totaal", "totalt",  "totales",
                                     "somme",          "suma",   "soma",     "somma",  "summa",  "razem",   "celkem",
                                     "toplam",         "итого",  "всего",    "合计",   "总计",   "合計",    "합계"});
constexpr auto kMeanWords = std::to_array<std::string_view>(
    {"average", "averages", "avg", "mean", "mittelwert", "durchschnitt", "moyenne", "promedio", "media"});
constexpr auto kSummaryFormulas = std::to_array<std::string_view>({"=sum(", "=subtotal(", "=average(", "=count"});

struct Number {
  double value;
  double rounding;  // half a unit of its last decimal; 0 for a whole number
};

// `mark` is the decimal mark. The other one of comma and point may separate thousands.
std::optional<Number> number_in(std::string_view cell, char mark) {
  if (cell.empty() || cell.size() > kLongestCell || cell.front() > '9') return std::nullopt;
  std::string plain(cell);
  std::erase(plain, mark == '.' ? ',' : '.');
  std::ranges::replace(plain, ',', '.');
  const std::optional<double> value = parse_number(plain);
  if (!value) return std::nullopt;
  const size_t point = plain.find('.');
  if (point == std::string::npos || plain.find_first_of("eE") != std::string::npos) return Number{*value, 0};
  return Number{*value, 0.5 * std::pow(0.1, static_cast<double>(plain.size() - point - 1))};
}

char last_mark(std::string_view cell) {
  const size_t at = cell.substr(0, kLongestCell).find_last_of(",.");
  return at == std::string_view::npos ? '.' : cell[at];
}

// Matches cells such as "Total", "TOTAL:", "Grand total" or "Total (40 rows)".
bool has_word(std::string_view cell, std::span<const std::string_view> words) {
  if (cell.empty() || cell.size() > kLongestCell) return false;
  const std::string folded = text::is_ascii(cell) ? ascii_lowercase(cell) : folded_name(cell);
  for (size_t start = 0, end = 0; start < folded.size(); start = end + 1) {
    end = std::min(folded.find_first_of(" :.()*_-", start), folded.size());
    if (std::ranges::count(words, std::string_view(folded).substr(start, end - start)) > 0) return true;
  }
  return false;
}

}  // namespace

void Totals::add(const StringList& row, size_t columns) {
  columns_.resize(columns);
  for (size_t i = 0; i < columns; ++i) {
    Column& column = columns_[i];
    const std::string_view cell = trimmed(row[i]);
    if (cell.empty()) continue;
    // A single digit gets a fast path, as it is the commonest cell of a table with thousands of labels.
    const bool is_digit = cell.size() == 1 && cell[0] >= '0' && cell[0] <= '9';
    const std::optional<Number> number =
        is_digit ? Number{static_cast<double>(cell[0] - '0'), 0} : number_in(cell, last_mark(cell));
    if (!number) {
      ++column.texts;
      column.text_bytes += cell.size();
      if (column.text_bytes > columns_[wordiest_].text_bytes) wordiest_ = i;
      continue;
    }
    ++column.numbers;
    column.nonzero += number->value != 0 ? 1 : 0;
    column.sum += number->value;
    column.least = std::min(column.least, number->value);
    column.greatest = std::max(column.greatest, number->value);
    column.squared_rounding += number->rounding * number->rounding;
  }
}

Totals::Agreement Totals::Column::agreement(std::string_view cell, bool may_be_mean) const {
  if (cell.starts_with(kUncomputedMark)) {
    const std::string formula = ascii_lowercase(cell.substr(1));
    const auto is_it = [&](std::string_view start) { return formula.starts_with(start); };
    return numbers >= kFewestTerms && std::ranges::any_of(kSummaryFormulas, is_it) ? Agreement::certain
                                                                                   : Agreement::none;
  }
  for (const char mark : {'.', ','}) {
    const std::optional<Number> number = number_in(cell, mark);
    if (!number) continue;
    const double value = number->value;
    // Excel's own row of totals counts a column of texts.
    if (numbers == 0 && texts >= kFewestTerms && value == static_cast<double>(texts)) return Agreement::possible;
    if (nonzero < kFewestTerms || texts > numbers) continue;
    constexpr double kFloatError = 1e-6;
    const double own_error = number->rounding + kFloatError * std::abs(value);
    // Each term may have been rounded for display, and a sum of fractions to a whole number.
    const double terms_error =
        squared_rounding > 0 ? std::max(2 * std::sqrt(squared_rounding), number->rounding == 0 ? 0.5 : 0) : 0;
    const double beyond = std::max(least - value, value - greatest);
    if (beyond > greatest - least + terms_error && std::abs(value - sum) <= own_error + terms_error)
      return Agreement::certain;
    if (std::abs(value - sum) <= own_error) return beyond > 0 ? Agreement::certain : Agreement::possible;
    // A real row may well hold a mean that is a whole number, as in a column of one value.
    if (may_be_mean && number->rounding > 0 && least < greatest &&
        std::abs(value - sum / static_cast<double>(numbers)) <= own_error)
      return Agreement::possible;
  }
  return Agreement::none;
}

bool Totals::is_summary(const StringList& row) const {
  if (columns_.empty()) return false;
  const auto cell = [&](size_t column) { return trimmed(row[column]); };
  // A row with a real text is data, whatever its numbers. This also settles nearly every row at once.
  const std::string_view text = cell(wordiest_);
  const bool has_no_text = text.empty() || text == "-";
  if (columns_[wordiest_].texts == 0) return false;
  if (!has_no_text && !has_word(text, kSumWords) && !has_word(text, kMeanWords) &&
      columns_[wordiest_].agreement(text, false) == Agreement::none) {
    return false;
  }
  bool says_sum = false;
  bool says_mean = false;
  std::vector<size_t> filled;
  for (size_t column = 0; column < columns_.size(); ++column) {
    const bool is_sum = has_word(cell(column), kSumWords);
    const bool is_mean = has_word(cell(column), kMeanWords);
    says_sum |= is_sum;
    says_mean |= is_mean;
    if (!is_sum && !is_mean && !cell(column).empty() && cell(column) != "-") filled.push_back(column);
  }
  if (!says_sum && !says_mean && !has_no_text) return false;
  size_t possible = 0;
  for (const size_t column : filled) {
    const Agreement agreement = columns_[column].agreement(cell(column), says_sum || says_mean);
    if (agreement == Agreement::certain) return true;
    possible += agreement == Agreement::possible ? 1 : 0;
  }
  // With no certain cell, the text must be the marker word alone, since "not good at all" may have the mean label.
  const bool is_only_a_word = text.find(' ') == std::string_view::npos || ascii_lowercase(text) == "grand total";
  return (says_sum || says_mean) && possible > 0 && possible == filled.size() && is_only_a_word;
}

}  // namespace tightfit
