#include "data/rows/label_list.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/printed_list.h"

namespace tightfit {
namespace {

std::string_view without_quotes(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == text.back() && (text.front() == '"' || text.front() == '\'');
  return quoted ? trimmed(text.substr(1, text.size() - 2)) : text;
}

// Returns a list's item as it would be written in a column of its own.
std::string_view label_in(std::string_view item) {
  if (item == "np.True_") return "True";
  if (item == "np.False_") return "False";
  if (item == "np.nan") return "nan";
  // NumPy prints a masked array's missing value like this.
  if (item == "--") return "";
  return without_quotes(without_type(item));
}

// A TSV file whose quotes are literal keeps those around a cell.
std::optional<PrintedList> list_in(std::string_view cell) { return PrintedList::in(without_quotes(cell)); }

// Returns 0 for an incomplete list, and nothing if it is no list of numbers, like ['a', 'b'] or the range [0, 5).
std::optional<size_t> length_of(std::string_view cell) {
  std::optional<PrintedList> list = list_in(cell);
  if (!list) return std::nullopt;
  size_t items = 0;
  size_t numbers = 0;
  size_t words = 0;
  bool whole = list->is_closed();
  while (const std::optional<std::string_view> item = list->next()) {
    ++items;
    const std::string_view label = label_in(*item);
    if (is_ellipsis(label)) {
      whole = false;
    } else if (!means_missing(label)) {
      ++(parse_number(label) || parse_truth(label) ? numbers : words);
    }
  }
  if (words > 0 && (!list->is_closed() || words >= numbers)) return std::nullopt;
  return whole ? items : 0;
}

// Returns whether the lists are sets of class numbers, such as [3] and [0, 27], and not a target for each label. Their
// lengths differ then, or their numbers are too large for targets.
bool are_class_numbers(std::span<const std::string_view> cells, bool must_be_yes_or_no) {
  std::set<size_t> lengths;
  bool has_a_large_one = false;
  for (const std::string_view cell : cells) {
    std::optional<PrintedList> list = list_in(cell);
    if (!list) continue;
    std::set<double> numbers;
    while (const std::optional<std::string_view> item = list->next()) {
      const double number = parse_number(label_in(*item)).value_or(-1);
      if (number < 0 || number != std::floor(number) || !numbers.insert(number).second) return false;
      has_a_large_one |= number > 1;
    }
    if (!list->is_closed()) return false;
    lengths.insert(numbers.size());
  }
  return lengths.size() > 1 || (must_be_yes_or_no && has_a_large_one);
}

// Returns the commonest length if at least half of the non-missing cells are lists, or 0 if no list is complete.
std::optional<size_t> usual_length(std::span<const std::string_view> cells) {
  std::vector<size_t> lengths;
  size_t others = 0;
  for (const std::string_view cell : cells) {
    if (const std::optional<size_t> length = length_of(cell)) {
      lengths.push_back(*length);
    } else if (!means_missing(cell)) {
      ++others;
    }
  }
  if (lengths.empty() || lengths.size() < others) return std::nullopt;
  std::erase(lengths, 0);
  if (lengths.empty()) return 0;
  return std::ranges::max(lengths, {}, [&](size_t length) { return std::ranges::count(lengths, length); });
}

}  // namespace

std::optional<std::vector<std::string>> find_list(const TableRequest& request,
                                                  std::span<const std::string_view> first_cells) {
  const std::vector<std::string>& names = request.list_names;
  if (request.lists == LabelLists::required) return names;
  const std::optional<size_t> length = request.lists == LabelLists::none ? std::nullopt : usual_length(first_cells);
  if (!length || are_class_numbers(first_cells, request.lists == LabelLists::targets)) return std::nullopt;
  // Without a complete list there is no length to go by, and the first list will be refused.
  if (names.empty()) return numbered_names(request.labels.front(), std::max<size_t>(*length, 1));
  if (request.lists != LabelLists::possible && *length > 0) {
    check_label_names(names, *length,
                      fmt::format("a list in {}, column {},", request.path.string(), in_quotes(request.labels[0])));
  }
  return names;
}

void append_list(std::string_view cell, const TableRequest& request, LabelCells& labels) {
  const size_t width = labels.columns.size();
  const auto refuse_cell = [&](std::string_view problem, std::string_view remedy) {
    refuse("{}, column {}: {}.\n{}.{}", labels.row_place(labels.lines.size() - 1), in_quotes(labels.list_column),
           problem, remedy, request.labels_optional ? kHowNotToScore : "");
  };
  std::optional<PrintedList> list = list_in(cell);
  if (!list) {
    if (!means_missing(cell)) {
      refuse_cell(fmt::format("{} is not a list, and this column must hold lists of {}", in_quotes(cell),
                              counted(static_cast<int64_t>(width), "label")),
                  "Write a list such as [1.5, 2, 0.3]");
    }
    for (size_t item = 0; item < width; ++item) labels.cells.push_back(cell);
    return;
  }
  size_t count = 0;
  while (const std::optional<std::string_view> item = list->next()) {
    if (is_ellipsis(*item)) {
      refuse_cell("the list was cut short with \"...\" when it was printed, so labels are lost",
                  "Call .tolist() on each array before writing the table");
    }
    if (++count <= width) labels.cells.push_back(label_in(*item));
  }
  if (!list->is_closed()) refuse_cell("the list has no end, so labels may be lost", "Write the whole list");
  if (count != width) {
    refuse_cell(fmt::format("the list has {}, and needs {}", counted(static_cast<int64_t>(count), "item"), width),
                "Give every row an item for each label, with nan for a missing one. If the numbers are tags, pass "
                "--task multilabel");
  }
}

std::vector<std::string> numbered_names(std::string_view name, size_t count) {
  std::vector<std::string> names(count);
  for (size_t item = 0; item < count; ++item) names[item] = fmt::format("{}_{}", name, item);
  return names;
}

void check_label_names(std::span<const std::string> names, size_t count, std::string_view owner) {
  if (names.size() != count) {
    refuse("--label-names: gives {}, and {} has {}.\nGive a name for each, in order, with spaces between them.",
           counted(std::ssize(names), "name"), owner, counted(static_cast<int64_t>(count), "label"));
  }
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    if (trimmed(name).empty()) refuse("--label-names: a name is empty.\nGive each label a name of its own.");
    if (!seen.insert(name).second)
      refuse("--label-names: {} is given twice.\nGive each label a name of its own.", in_quotes(name));
  }
}

void require_list_for_names(const RowSource& source) {
  const TableRequest& request = source.request();
  if (request.list_names.empty() || !request.label_array.empty() || !source.list_column().empty()) return;
  refuse(
      "--label-names: names the items of a list, and the labels of {} are not one column of lists of numbers.\nLeave "
      "it out. Labels in columns take the columns' names.",
      request.path.string());
}

}  // namespace tightfit
