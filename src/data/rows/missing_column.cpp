#include "data/rows/missing_column.h"

#include <algorithm>
#include <vector>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/label_cells.h"

namespace tightfit {
namespace {

constexpr int64_t kRowsToSuggestFrom = 50;
// A column's name seldom has so many spaces.
constexpr ptrdiff_t kSpacesOfASentence = 4;

// The header is probably a row if a name is a number above numbers, a label that recurs below, or a sentence.
bool header_is_a_row(TableReader& table) {
  if (!table.format().dialect()) return false;
  const std::deque<Record>& rows = table.first_rows(kRowsToSuggestFrom);
  for (size_t column = 0; column < table.columns().size(); ++column) {
    const std::string_view name = trimmed(table.columns()[column]);
    const auto is_alike = [&](const Record& row) {
      const std::string_view cell = trimmed(row.fields[column]);
      return cell == name || (parse_number(name) && parse_number(cell));
    };
    if (!name.empty() && std::ranges::any_of(rows, is_alike)) return true;
    if (std::ranges::count(name, ' ') >= kSpacesOfASentence && table.columns().size() > 1) return true;
  }
  return false;
}

// Returns the column with the most text among those that have no other use, or "".
std::string wordiest_column(TableReader& table, const TableRequest& request) {
  const std::vector<std::string>& columns = table.columns();
  const std::vector<std::string> named = request.hints().names;
  std::vector<size_t> bytes(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i] == "id" || columns[i] == request.id || std::ranges::count(named, columns[i]) > 0) continue;
    for (const Record& row : table.first_rows(kRowsToSuggestFrom)) bytes[i] += row.fields[i].size();
  }
  const auto most = std::ranges::max_element(bytes);
  return *most == 0 ? "" : columns[static_cast<size_t>(most - bytes.begin())];
}

}  // namespace

void refuse_missing_column(TableReader& table, const TableRequest& request, const std::string& name,
                           std::string_view flag) {
  const std::vector<std::string>& columns = table.columns();
  const std::string problem = fmt::format("{}: there is no column {}. It has {}.", request.path.string(),
                                          in_quotes(name), quoted_list(columns));
  if (columns.size() == 1 && columns[0].find_first_of(";|,") != std::string::npos) {
    refuse("{}\nCheck the names, or say what separates the columns with --delimiter.", problem);
  }
  if (request.header && name.find_first_not_of("0123456789") == std::string::npos) {
    refuse("{}\nIf the first line is a row, pass --no-header.", problem);
  }
  std::string guess = closest_word(name, columns);
  if (request.header && guess.empty() && header_is_a_row(table)) {
    refuse("{}\nThe first line looks like a row. Pass --no-header, and name the columns by their numbers from 1.",
           problem);
  }
  if (flag == "--template") {
    // Quotes show a piece of JSON, and not a misspelt name.
    if (!guess.empty() && name.find('"') == std::string::npos)
      refuse("{}\nDid you mean {{{}}} in --template?", problem, printable(guess));
    refuse("{}\nName those in --template, and write {{{{ or }}}} for a brace itself.", problem);
  }
  if (name.find(',') != std::string::npos) refuse("{}\nPut spaces between several names, not commas.", problem);
  if (guess.empty() && flag == request.flag("text")) guess = wordiest_column(table, request);
  if (guess.empty() && flag == "--id") refuse("{}\nAdd that column, name another, or leave --id out.", problem);
  if (guess.empty())
    refuse("{}\nName one of them with {}. If the header is further down, pass --skip-lines.", problem, flag);
  refuse("{}\nDid you mean {} {}?", problem, flag, in_quotes(guess));
}

}  // namespace tightfit
