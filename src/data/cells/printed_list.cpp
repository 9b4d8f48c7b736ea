#include "data/cells/printed_list.h"

#include <algorithm>
#include <array>

#include "data/cells/label_cells.h"

namespace tightfit {
namespace {

constexpr size_t kNowhere = std::string_view::npos;
constexpr int kDeepestNesting = 3;
constexpr auto kTypes = std::to_array<std::string_view>(
    {"array(", "Array(", "tensor(", "torch.tensor(", "matrix(", "list(", "float(", "Decimal("});

// Returns what follows the parenthesis of `tensor(` or `np.float32(`.
std::optional<std::string_view> after_type(std::string_view text) {
  if (text.empty() || text.front() < 'A') return std::nullopt;
  const auto starts = [&](std::string_view type) { return text.starts_with(type); };
  if (!starts("np.") && !starts("numpy.") && std::ranges::none_of(kTypes, starts)) return std::nullopt;
  const size_t open = text.find('(');
  return open == kNowhere ? std::nullopt : std::optional(text.substr(open + 1));
}

// Returns the length of `text` up to the first separator, a comma or a space, that is outside all brackets.
size_t length_of_item(std::string_view text, bool ends_at_comma) {
  ptrdiff_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte >= '-' && byte <= '9') continue;
    if (byte == '(' || byte == '[') ++depth;
    if (byte == ')' || byte == ']') --depth;
    if (depth <= 0 && (ends_at_comma ? byte == ',' : is_space(byte))) return at;
  }
  return text.size();
}

}  // namespace

std::optional<PrintedList> PrintedList::outermost_in(std::string_view cell) {
  if (const auto inside = after_type(cell); inside && inside->starts_with('[')) {
    const size_t end = inside->rfind(']');
    cell = end != kNowhere && cell.ends_with(')') ? inside->substr(0, end + 1) : *inside;
  }
  if (!cell.starts_with('[') && !cell.starts_with('(')) return std::nullopt;
  PrintedList list;
  list.tuple_ = cell.starts_with('(');
  list.closed_ = cell.ends_with(list.tuple_ ? ')' : ']');
  list.items_ = trimmed(cell.substr(1, cell.size() - (list.closed_ ? 2 : 1)));
  list.has_commas_ = length_of_item(list.items_, true) < list.items_.size();
  // Python does not take (1.5) for a tuple either.
  if (list.tuple_ && !list.has_commas_) return std::nullopt;
  return list;
}

std::optional<PrintedList> PrintedList::in(std::string_view cell) {
  std::optional<PrintedList> list = outermost_in(trimmed(cell));
  for (int depth = 0; depth < kDeepestNesting && list && list->closed_; ++depth) {
    PrintedList rest = *list;
    const std::optional<PrintedList> inner = outermost_in(rest.next().value_or(""));
    if (!inner || rest.next()) break;
    list = inner;
  }
  return list;
}

std::optional<std::string_view> PrintedList::next() {
  if (items_.empty()) return std::nullopt;
  const size_t length = length_of_item(items_, has_commas_);
  const std::string_view item = trimmed(items_.substr(0, length));
  items_ = trimmed(items_.substr(std::min(length + 1, items_.size())));
  return item;
}

std::string_view without_type(std::string_view item) {
  const std::optional<std::string_view> inside = item.ends_with(')') ? after_type(item) : std::nullopt;
  if (!inside) return item;
  const std::string_view arguments = inside->substr(0, inside->size() - 1);
  const size_t length = length_of_item(arguments, true);
  // Only keywords, such as the dtype, may follow the value.
  return length == arguments.size() || arguments.find('=', length) != kNowhere ? arguments.substr(0, length) : item;
}

bool is_ellipsis(std::string_view item) { return item.find("...") != kNowhere || item.find("\u2026") != kNowhere; }

}  // namespace tightfit
