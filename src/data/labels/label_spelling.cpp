#include "data/labels/label_spelling.h"

#include <algorithm>
#include <map>

#include "data/cells/column_names.h"

namespace tightfit {
namespace {

using Numbers = std::map<std::string, std::string, std::less<>>;

std::optional<ConvertedTable::Classes> classes_in(const ConvertedTable& table, const std::string& column) {
  if (const auto exact = table.classes.find(column); exact != table.classes.end()) return exact->second;
  for (const auto& [name, classes] : table.classes) {
    if (folded_name(name) == folded_name(column)) return classes;
  }
  return std::nullopt;
}

// Returns, for each column, the number that each class name stands for. It is empty if no column declares classes.
std::vector<Numbers> numbers_of_names(const LabelCells& labels) {
  const std::optional<ConvertedTable> table = converted_table(labels.file);
  if (!table || table->classes.empty()) return {};
  std::vector<Numbers> columns(labels.columns.size());
  for (size_t column = 0; column < columns.size(); ++column) {
    const auto classes = classes_in(*table, labels.list_column.empty() ? labels.columns[column] : labels.list_column);
    for (size_t number = 0; classes && classes->are_numbered && number < classes->names.size(); ++number)
      columns[column].emplace(stripped(classes->names[number]), std::to_string(number));
  }
  return columns;
}

}  // namespace

LabelCells respelled(const LabelCells& labels, const LabelSpelling& spelling) {
  LabelCells result = labels;
  result.is_respelled = true;
  const std::vector<Numbers> numbers =
      spelling.numbers_for_names || labels.columns.size() > 1 ? numbers_of_names(labels) : std::vector<Numbers>{};
  if (numbers.empty() && spelling.missing.empty()) return result;
  result.cells.clear();
  for (size_t cell = 0; cell < labels.cells.size(); ++cell) {
    std::string_view text = labels.cells[cell];
    if (is_named_missing(text, spelling.missing)) {
      text = LabelCells::kMissing;
    } else if (!numbers.empty()) {
      const Numbers& own = numbers[cell % numbers.size()];
      if (const auto found = own.find(text); found != own.end()) text = found->second;
    }
    result.cells.push_back(text);
  }
  return result;
}

bool is_named_missing(std::string_view cell, std::span<const std::string> missing) {
  return std::ranges::any_of(missing, [&](const std::string& value) {
    if (value == "none") return false;  // --missing-label none says that no label is missing
    if (value.empty()) return cell.empty();
    if (const std::optional<double> number = parse_number(value)) return number == parse_number(cell);
    // "None" is often a class beside labels that are missing, so it has to be named itself.
    return cell == value || (means_missing(value) && means_missing(cell) && folded_name(cell) != "none");
  });
}

std::optional<ConvertedTable::Classes> declared_classes(const LabelCells& labels) {
  const std::optional<ConvertedTable> table = converted_table(labels.file);
  return table ? classes_in(*table, labels.columns.front()) : std::nullopt;
}

}  // namespace tightfit
