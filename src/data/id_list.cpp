#include "data/id_list.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/wording.h"
#include "data/label_cells.h"

namespace tightfit {
namespace {

constexpr std::string_view kSeparators = ", \t\r\n";
constexpr size_t kNowhere = std::string_view::npos;

struct ListBody {
  std::string_view items;
  bool closed = true;
};

// Of `array([...], dtype=int32)` or `tensor([...])`, the list.
std::string_view without_constructor(std::string_view cell) {
  if (!cell.starts_with("array([") && !cell.starts_with("tensor([")) return cell;
  cell.remove_prefix(cell.find('['));
  const size_t end = cell.rfind(']');
  return end != kNowhere && cell.ends_with(')') ? cell.substr(0, end + 1) : cell;
}

std::optional<ListBody> body_of(std::string_view cell) {
  cell = without_constructor(trimmed(cell));
  // A tokenizer gives a batch of one row when it is asked for arrays.
  if (cell.starts_with("[[") && cell.ends_with("]]")) cell = cell.substr(1, cell.size() - 2);
  if (!cell.starts_with('[')) return std::nullopt;
  const bool closed = cell.ends_with(']');
  return ListBody{cell.substr(1, cell.size() - (closed ? 2 : 1)), closed};
}

// Takes the first item off `items`; "" when none is left.
std::string_view take_item(std::string_view& items) {
  items.remove_prefix(std::min(items.size(), items.find_first_not_of(kSeparators)));
  const std::string_view item = items.substr(0, items.find_first_of(kSeparators));
  items.remove_prefix(item.size());
  return item;
}

// In a Python list, NumPy 2 prints an element as np.int64(7).
std::optional<double> number_in(std::string_view item) {
  const size_t open = item.find('(');
  const bool wrapped =
      (item.starts_with("np.") || item.starts_with("tensor(")) && open != kNowhere && item.ends_with(')');
  return parse_number(wrapped ? item.substr(open + 1, item.size() - open - 2) : item);
}

bool is_ellipsis(std::string_view item) { return item.ends_with("...") || item.ends_with("\u2026"); }

}  // namespace

bool looks_like_id_list(std::string_view cell) {
  std::optional<ListBody> body = body_of(cell);
  if (!body) return false;
  bool has_number = false;
  for (std::string_view item = take_item(body->items); !item.empty(); item = take_item(body->items)) {
    if (number_in(item)) {
      has_number = true;
    } else if (!has_number || !is_ellipsis(item)) {
      return false;
    }
  }
  return has_number;
}

std::vector<int64_t> parse_id_list(std::string_view cell, const std::function<std::string()>& place) {
  std::optional<ListBody> body = body_of(cell);
  if (!body) {
    refuse(
        "{}: {} is not a list, and this column holds lists of token ids.\n"
        "Correct the row. If the column is text, read it with --template \"{{COL}}\".",
        place(), in_quotes(cell));
  }
  std::vector<int64_t> ids;
  for (std::string_view item = take_item(body->items); !item.empty(); item = take_item(body->items)) {
    const std::optional<double> number = number_in(item);
    if (!number && is_ellipsis(item)) {
      refuse(
          "{}: the list was shortened with \"...\" when it was printed, so ids are missing.\n"
          "Call .tolist() on each array before writing the table, or save the ids as a .npy file.",
          place());
    }
    const std::optional<int64_t> id = number ? as_whole_number(*number) : std::nullopt;
    if (!id) refuse("{}: {} is not a token id.\nWrite a list of whole numbers.", place(), in_quotes(item));
    ids.push_back(*id);
  }
  if (!body->closed) refuse("{}: the list has no end, so ids may be missing.\nWrite the whole list.", place());
  if (ids.empty()) refuse("{}: the list of token ids is empty.\nFill it in, or remove the row.", place());
  return ids;
}

std::optional<int64_t> as_whole_number(double value) {
  if (value != std::floor(value) || std::abs(value) >= 0x1p53) return std::nullopt;
  return static_cast<int64_t>(value);
}

}  // namespace tightfit
