#include "data/rows/choice_columns.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/column_names.h"

namespace tightfit {

ChoiceColumns::ChoiceColumns(TableReader& table, std::vector<size_t> columns, std::vector<std::string> names,
                             std::optional<size_t> answer_column)
    : table_(&table), columns_(std::move(columns)), names_(std::move(names)) {
  constexpr int64_t kRowsToJudgeAnswersBy = 100;
  if (columns_.size() < 2)
    refuse("--choices: names one column, so there is nothing to choose.\nName a column for each choice.");
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (std::ranges::count(columns_, columns_[i]) > 1 || columns_[i] == answer_column)
      refuse("--choices: the column {} is named twice, as a choice or as the label.\nName each column once.",
             in_quotes(names_[i]));
  }
  if (!answer_column) return;
  int64_t texts = 0;
  int64_t others = 0;
  bool are_names = true;
  for (const Record& row : table.first_rows(kRowsToJudgeAnswersBy)) {
    const std::string_view label = stripped(row.fields[*answer_column]);
    if (label.empty()) continue;
    are_names &= std::ranges::count(names_, label) > 0;
    ++(std::ranges::any_of(columns_, [&](size_t column) { return stripped(row.fields[column]) == label; }) ? texts
                                                                                                           : others);
  }
  // Where the choices are numbers, an answer's number is often one of them by chance.
  answers_are_texts_ = !are_names && texts > 19 * others;
}

void ChoiceColumns::append_row(RowChunk& chunk) const {
  chunk.choices.resize(columns_.size());
  bool has_one = false;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const std::string_view cell = (*table_)[columns_[i]];
    chunk.choices[i].push_back(stripped(cell).empty() ? "" : cell);
    has_one |= !chunk.choices[i].back().empty();
  }
  if (!has_one)
    refuse("{}: every choice of this row is empty.\nFill them in, or remove the row.", table_->place(columns_.front()));
}

std::string_view ChoiceColumns::answer(std::string_view label) const {
  if (!answers_are_texts_ || label.empty()) return label;
  const auto found = std::ranges::find(columns_, label, [&](size_t column) { return stripped((*table_)[column]); });
  return found == columns_.end() ? label : names_[found - columns_.begin()];
}

}  // namespace tightfit
