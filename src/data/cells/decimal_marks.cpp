#include "data/cells/decimal_marks.h"

#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/label_cells.h"

namespace tightfit {
namespace {

// The mark may be a thousands separator in a number such as 1,234 or -12.500.
bool may_mark_thousands(std::string_view number, size_t mark) {
  const size_t start = number.find_first_not_of("+-");
  return number.size() == mark + 4 && mark > start && mark - start <= 3 && number[start] != '0' &&
         number.find_first_of("eE") == std::string_view::npos;
}

}  // namespace

DecimalMarks::DecimalMarks(std::string file, std::string_view flag, bool has_semicolons)
    : file_(std::move(file)), is_given_(!flag.empty()), is_on_(is_given_ ? flag == "comma" : has_semicolons) {}

std::string_view DecimalMarks::with_point(std::string_view cell, int64_t line) {
  const size_t mark = is_on_ ? cell.find_first_of(",.") : std::string_view::npos;
  if (mark == std::string_view::npos) return cell;
  changed_ = cell;
  changed_[mark] = '.';
  if (!parse_number(changed_)) return cell;
  Seen& seen = cell[mark] == ',' ? commas_ : points_;
  if (seen.first_line == 0) seen = {line, in_quotes(cell)};
  seen.is_decimal |= !may_mark_thousands(cell, mark);
  if (points_.first_line != 0 && (is_given_ || has_commas())) {
    refuse(
        "{}, line {}: {} has a point, and {}.\nWrite every number with the same decimal mark, and none for thousands.",
        file_, points_.first_line, points_.first,
        is_given_ ? "--decimal is comma" : fmt::format("{} on line {} has a comma", commas_.first, commas_.first_line));
  }
  return changed_;
}

void DecimalMarks::refuse_doubt() const {
  const Seen& seen = has_commas() ? commas_ : points_;
  if (is_given_ || seen.first_line == 0 || seen.is_decimal) return;
  refuse(
      "{0}, line {1}: the {3} in {2} may mark decimals or thousands, and no other number tells.\nPass --decimal {3}, "
      "or write the numbers without it.",
      file_, seen.first_line, seen.first, has_commas() ? "comma" : "point");
}

}  // namespace tightfit
