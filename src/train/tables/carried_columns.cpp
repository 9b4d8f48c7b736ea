#include "train/tables/carried_columns.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/column_names.h"
#include "data/cells/string_list.h"
#include "data/labels/categories.h"
#include "train/settings/settings.h"

namespace tightfit {
namespace {

[[noreturn]] void refuse_absent(const OtherColumn& column, std::span<const RowSource* const> tables,
                                std::string_view outcome) {
  std::vector<std::string> known;
  for (const RowSource* table : tables) {
    for (const std::string& name : table->columns()) {
      if (std::ranges::count(known, name) == 0) known.push_back(name);
    }
  }
  if (known.empty()) refuse("{}: the files that get {} have no columns.\nLeave it out.", column.flag, outcome);
  const std::string guess = closest_word(column.name, known);
  refuse("{}: no table that gets {} has a column {}. They have {}.\n{}", column.flag, outcome, in_quotes(column.name),
         quoted_list(known),
         guess.empty() ? "Name one of them." : fmt::format("Did you mean {} {}?", column.flag, in_quotes(guess)));
}

void check_column(const OtherColumn& column, std::span<const RowSource* const> tables, std::string_view outcome,
                  Observer& observer) {
  if (tables.empty()) {
    observer.note(
        fmt::format("{} {} has no effect, since no rows get {}.", column.flag, in_quotes(column.name), outcome));
    return;
  }
  const auto has_it = [&](const RowSource* table) {
    return std::ranges::count(table->columns(), folded_name(column.name), folded_name) > 0;
  };
  if (std::ranges::none_of(tables, has_it)) refuse_absent(column, tables, outcome);
  for (const RowSource* table : tables) {
    if (has_it(table)) continue;
    observer.note(fmt::format("{} has no column {}, so its {} do without it.", table->request().path.string(),
                              in_quotes(column.name), outcome));
  }
}

}  // namespace

void check_carried_columns(const Columns& columns, std::span<const RowSource* const> tables, Observer& observer) {
  std::vector<const RowSource*> scored(tables.begin(), tables.end());
  std::erase_if(scored, [](const RowSource* table) { return !table->has_labels(); });
  for (const OtherColumn& column : carried_columns(columns)) {
    if (column.flag == "--by") {
      check_column(column, scored, "metrics", observer);
    } else {
      check_column(column, tables, "predictions", observer);
    }
  }
}

void check_values_of_by(const Columns& columns, const Dataset& table) {
  const StringList* cells = table.other(columns.by);
  if (cells != nullptr && table.has_targets()) Categories(table.request.path.string()).append(*cells);
}

}  // namespace tightfit
