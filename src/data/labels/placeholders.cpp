#include "data/labels/placeholders.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/error.h"
#include "base/wording.h"

namespace tightfit {

bool is_placeholder(std::string_view cell) {
  const std::optional<double> value = cell.starts_with('-') ? parse_number(cell) : std::nullopt;
  return value == -1.0 || value == -99.0 || value == -100.0 || value == -999.0;
}

bool keeps_placeholders(std::span<const std::string> missing) { return std::ranges::count(missing, "none") > 0; }

void refuse_placeholders(const LabelSpool& labels, bool are_classes) {
  constexpr double kMostClassNumber = 200;
  // Beside 0 and 1, -1 counts as a class once it has this share of the labels.
  constexpr double kLeastShareOfAClass = 0.2;
  std::map<double, int64_t> placeholders;
  std::set<double> classes;
  std::string place;
  int64_t count = 0;
  const bool has_another = labels.any_cell([&](const LabelCells& block, size_t cell) {
    if (block.is_missing(cell)) return false;
    const std::optional<double> value = block.number(cell);
    if (!value || *value != std::floor(*value)) return true;
    ++count;
    if (!is_placeholder(block.cells[cell]))
      return *classes.insert(*value).first < 0 || (!are_classes && *value > kMostClassNumber);
    if (place.empty()) place = fmt::format("{}: {}", block.place(cell), in_quotes(block.cells[cell]));
    ++placeholders[*value];
    return false;
  });
  if (has_another || placeholders.empty() || classes.empty()) return;
  const double highest = *classes.rbegin();
  // Numbers that leave most of their range unused are amounts.
  if (!are_classes && classes.size() != 2 && 2 * static_cast<double>(classes.size()) <= highest) return;
  const auto [lowest, uses] = *placeholders.begin();
  const bool is_common = static_cast<double>(uses) >= kLeastShareOfAClass * static_cast<double>(count);
  if (lowest == -1 && labels.width() == 1 && (classes.size() == 1 || (highest == 1 && is_common))) return;
  refuse(
      "{} is among the class numbers, and may mean that the row has no label. {} of the {} are {}.\nPass "
      "--missing-label "
      "{} to leave those out, --missing-label none if it is a class, or --task regression if the labels are "
      "quantities.",
      place, with_commas(uses), counted(count, "label"), lowest, lowest);
}

}  // namespace tightfit
