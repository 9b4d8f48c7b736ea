#include "data/labels/tags.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/json.h"
#include "data/cells/column_names.h"
#include "data/cells/printed_list.h"
#include "tightfit/errors.h"

namespace tightfit {
namespace {

// These are in order of precedence, since tags that are separated by one may contain any later one.
constexpr std::string_view kSeparators = "|;,";

bool is_list(std::string_view cell) {
  const auto is_between = [&](char open, char close) { return cell.starts_with(open) && cell.ends_with(close); };
  const bool has_quotes = cell.size() > 1 && (cell[1] == '\'' || cell[1] == '"');
  return is_between('[', ']') || (has_quotes && (is_between('{', '}') || is_between('(', ')')));
}

std::vector<std::string> split_at(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (const std::string_view part = stripped(text.substr(0, end)); !part.empty()) parts.emplace_back(part);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

// Returns the items of a list as Python or NumPy prints it, with its names in quotes.
std::vector<std::string> quoted_items(std::string_view list) {
  std::vector<std::string> items;
  for (size_t at = list.find_first_of("'\""); at != std::string_view::npos; at = list.find_first_of("'\"", at + 1)) {
    std::string item;
    for (const char quote = list[at++]; at < list.size() && list[at] != quote; ++at)
      item += list[at] == '\\' && at + 1 < list.size() ? list[++at] : list[at];
    if (!stripped(item).empty()) items.emplace_back(stripped(item));
  }
  return items;
}

std::vector<std::string> items_of(std::string_view list) {
  // Only JSON writes letters as escapes.
  if (list.starts_with("[\"") && list.find("\\u") != std::string_view::npos) {
    try {
      return JsonFields(Json::Object{{"tags", Json::parse(list, "")}}, "").strings("tags");
    } catch (const InputError&) {
      return quoted_items(list);
    }
  }
  if (list.find_first_of("'\"") != std::string_view::npos) return quoted_items(list);
  std::vector<std::string> items;
  std::optional<PrintedList> printed = PrintedList::in(list);
  while (const std::optional<std::string_view> item = printed ? printed->next() : std::nullopt) {
    if (!item->empty()) items.emplace_back(without_type(*item));
  }
  return items;
}

std::vector<std::string> parts_of(std::string_view cell, char separator) {
  return is_list(cell) ? items_of(cell) : split_at(cell, separator);
}

// Names often have spaces, so spaces separate tags only if some cell is made of numbers or of other whole cells.
bool is_parted_by_spaces(std::string_view cell, const std::set<std::string, std::less<>>& cells) {
  const std::vector<std::string> parts = split_at(cell, ' ');
  return parts.size() > 1 && std::ranges::all_of(parts, [&](const std::string& part) { return cells.contains(part); });
}

char separator_of(const std::set<std::string, std::less<>>& cells) {
  for (const char separator : kSeparators) {
    const auto has_it = [&](const std::string& cell) {
      return !is_list(cell) && cell.find(separator) != std::string::npos;
    };
    if (std::ranges::any_of(cells, has_it)) return separator;
  }
  const auto has_spaces = [&](const std::string& cell) {
    const bool is_numbers = cell.find_first_not_of("0123456789 ") == std::string::npos;
    return is_numbers ? cell.find(' ') != std::string::npos : is_parted_by_spaces(cell, cells);
  };
  return std::ranges::any_of(cells, has_spaces) ? ' ' : kSeparators.front();
}

}  // namespace

std::vector<std::string> tags_in(const LabelSpool& labels) {
  std::set<std::string, std::less<>> cells;
  labels.each_label([&](const LabelCells& block, size_t cell, size_t /*row*/) {
    if (!cells.contains(block.cells[cell])) cells.emplace(block.cells[cell]);
  });
  const char separator = separator_of(cells);
  std::map<std::string, std::string> by_key;
  for (const std::string& cell : cells) {
    for (const std::string& tag : parts_of(cell, separator)) by_key.emplace(folded_name(class_key(tag)), tag);
  }
  std::vector<std::string> tags;
  tags.reserve(by_key.size());
  for (const auto& [key, tag] : by_key) tags.push_back(tag);
  sort_classes(tags);
  return tags;
}

std::optional<size_t> cell_with_tags(std::span<const std::string> cells) {
  if (std::ranges::all_of(cells, is_list)) return 0;
  const std::set<std::string, std::less<>> whole(cells.begin(), cells.end());
  const char separator = separator_of(whole);
  std::map<std::string, size_t> uses;
  for (const std::string& cell : cells) {
    const std::vector<std::string> parts = parts_of(cell, separator);
    for (const std::string& part : std::set(parts.begin(), parts.end())) ++uses[part];
  }
  for (size_t place = 0; place < cells.size(); ++place) {
    const std::vector<std::string> parts = parts_of(cells[place], separator);
    if (parts.size() > 1 && std::ranges::any_of(parts, [&](const std::string& part) { return uses[part] > 1; }))
      return place;
  }
  return std::nullopt;
}

std::vector<std::string> split_tags(std::string_view cell, const ClassIndex& known) {
  if (known.find(cell)) return {std::string(cell)};
  if (is_list(cell)) return items_of(cell);
  for (const char separator : kSeparators) {
    if (cell.find(separator) != std::string_view::npos) return split_at(cell, separator);
  }
  return split_at(cell, ' ');
}

}  // namespace tightfit
