#include "data/cells/id_list.h"

#include <cmath>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/label_cells.h"
#include "data/cells/printed_list.h"

namespace tightfit {
namespace {

// A tuple does not count, because numbers in parentheses are common in ordinary text.
std::optional<PrintedList> list_in(std::string_view cell) {
  const std::optional<PrintedList> list = PrintedList::in(cell);
  return list && list->is_tuple() ? std::nullopt : list;
}

std::optional<double> number_in(std::string_view item) { return parse_number(without_type(item)); }

}  // namespace

bool looks_like_id_list(std::string_view cell) {
  std::optional<PrintedList> list = list_in(cell);
  if (!list) return false;
  bool has_number = false;
  while (const std::optional<std::string_view> item = list->next()) {
    if (number_in(*item)) {
      has_number = true;
    } else if (!has_number || !is_ellipsis(*item)) {
      return false;
    }
  }
  return has_number;
}

std::vector<int64_t> parse_id_list(std::string_view cell, const std::function<std::string()>& place) {
  std::optional<PrintedList> list = list_in(cell);
  if (!list) {
    refuse(
        "{}: {} is not a list, and this column holds lists of token ids.\n"
        "Correct the row. If the column is text, read it with --template \"{{COL}}\".",
        place(), in_quotes(cell));
  }
  std::vector<int64_t> ids;
  while (const std::optional<std::string_view> item = list->next()) {
    const std::optional<double> number = number_in(*item);
    if (!number && is_ellipsis(*item)) {
      refuse(
          "{}: the list was shortened with \"...\" when it was printed, so ids are missing.\n"
          "Call .tolist() on each array before writing the table, or save the ids as a .npy file.",
          place());
    }
    const std::optional<int64_t> id = number ? as_whole_number(*number) : std::nullopt;
    if (!id) refuse("{}: {} is not a token id.\nWrite a list of whole numbers.", place(), in_quotes(*item));
    ids.push_back(*id);
  }
  if (!list->is_closed()) refuse("{}: the list has no end, so ids may be missing.\nWrite the whole list.", place());
  if (ids.empty()) refuse("{}: the list of token ids is empty.\nFill it in, or remove the row.", place());
  return ids;
}

std::vector<int64_t> parse_list_beside_ids(std::string_view cell, size_t count,
                                           const std::function<std::string()>& place) {
  constexpr std::string_view kRemedy = "Write the whole list that the tokenizer gave, or remove the column.";
  std::optional<PrintedList> list = list_in(cell);
  if (!list || !list->is_closed()) refuse("{}: {} is not a list.\n{}", place(), in_quotes(cell), kRemedy);
  std::vector<int64_t> values;
  values.reserve(count);
  while (const std::optional<std::string_view> item = list->next()) {
    std::optional<double> number = number_in(*item);
    if (!number) number = parse_truth(*item);
    const std::optional<int64_t> value = number ? as_whole_number(*number) : std::nullopt;
    if (!value) refuse("{}: {} is not a whole number.\n{}", place(), in_quotes(*item), kRemedy);
    values.push_back(*value);
  }
  if (values.size() != count) {
    refuse("{}: the list has {}, and the row has {}.\n{}", place(), counted(std::ssize(values), "item"),
           counted(static_cast<int64_t>(count), "token id"), kRemedy);
  }
  return values;
}

std::optional<int64_t> as_whole_number(double value) {
  if (value != std::floor(value) || std::abs(value) >= 0x1p53) return std::nullopt;
  return static_cast<int64_t>(value);
}

}  // namespace tightfit
