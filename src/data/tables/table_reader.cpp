#include "data/tables/table_reader.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/column_names.h"
#include "data/files/file_names.h"
#include "data/tables/conll_table.h"
#include "data/tables/delimited_table.h"
#include "data/tables/json_records.h"
#include "data/tables/json_table.h"

namespace tightfit {
namespace {

constexpr size_t kMostBytesAhead = size_t{1} << 18U;
// A table may end in several summary rows, such as a sum, a mean and a count.
constexpr size_t kMostSummaryRows = 4;
// No flag would name a column whose name is longer.
constexpr size_t kLongestName = size_t{1} << 16U;

}  // namespace

TableReader::TableReader(TextFile file, const TableHints& hints, std::optional<Dialect> dialect) : path_(file.path()) {
  const bool is_json = holds_json(file) && (hints.flags.delimiter.empty() || names_json(file.extension()));
  format_ = hints.is_conll ? open_conll_table(std::move(file), hints.names)
            : is_json      ? open_json_table(std::move(file))
                           : open_delimited_table(std::move(file), hints, dialect);
  // "<data>" keeps every row, because Python lines up the predictions with the rows that it passed.
  if (path_ != "<data>" && !hints.keeps_totals && !hints.is_conll) totals_.emplace();
  is_unconverted_.resize(columns().size());
  if (const std::optional<ConvertedTable>& converted = format_->file().converted()) {
    is_sheet_ = converted->is_sheet;
    const std::set<std::string_view> names(converted->unconverted.begin(), converted->unconverted.end());
    for (size_t column = 0; column < columns().size(); ++column)
      is_unconverted_[column] = names.contains(columns()[column]);
  }
  if (!read_ahead()) {
    refuse("{}: the table has {}no rows.\nCheck the step that wrote it.", path_.string(),
           columns().empty() || hints.is_conll ? "" : "a header and ");
  }
  for (size_t column = 0; column < columns().size(); ++column) {
    if (columns()[column].size() <= kLongestName)
      columns_by_folded_name_[folded_name(columns()[column])].push_back(column);
  }
}

std::string TableReader::description() const {
  const TextFile& file = format_->file();
  const std::optional<ConvertedTable>& converted = file.converted();
  return converted ? converted->origin : fmt::format("{}, {}", format_->description(), file.encoding());
}

std::vector<std::string> TableReader::notes() const {
  std::vector<std::string> notes = format_->notes();
  if (left_out_.rows > 0) {
    notes.push_back(fmt::format("{}: left out the last {} of totals, {} {}.", path_.string(),
                                left_out_.rows == 1 ? "row" : counted(left_out_.rows, "row"),
                                left_out_.rows == 1 ? "on" : "from", line_in(path_, left_out_.first_line)));
  }
  return notes;
}

std::string_view TableReader::operator[](size_t column) const {
  const std::string_view cell = record_.fields[column];
  if (is_unconverted_[column]) {
    refuse(
        "{}: the column {} is needed, and was not converted since no flag names it.\nName it with --text, --label or "
        "--id.",
        path_.string(), in_quotes(columns()[column]));
  }
  if (is_sheet_ && cell.starts_with(kUncomputedMark)) {
    refuse(
        "{}: the formula {} has no saved value, as when a program wrote the workbook.\nOpen the workbook in a "
        "spreadsheet, let it calculate, and save it. Or write values in place of formulas.",
        place(column), in_quotes(cell.substr(1)));
  }
  return cell;
}

std::string TableReader::place(size_t column) const {
  return fmt::format("{}, {}, column {}", path_.string(), line_in(path_, line()), in_quotes(columns()[column]));
}

std::optional<size_t> TableReader::find_column(std::string_view name) const {
  const auto alike = columns_by_folded_name_.find(folded_name(name));
  if (alike == columns_by_folded_name_.end()) return std::nullopt;
  std::vector<size_t> found = alike->second;
  const auto differs = [&](size_t column) { return columns()[column] != name; };
  if (!std::ranges::all_of(found, differs)) std::erase_if(found, differs);
  if (found.size() > 1) {
    refuse("{}: several columns are named {}{}.\nRename all but one.", path_.string(), in_quotes(name),
           differs(found.front()) ? ", apart from letter case and spaces" : "");
  }
  return found.front();
}

bool TableReader::read(Record& row) {
  if (held_back_.empty()) {
    if (!format_->next(row)) return false;
    if (!totals_) return true;
    while (held_back_.size() < kMostSummaryRows && totals_->is_summary(row.fields)) {
      held_back_.push_back(std::exchange(row, {}));
      if (format_->next(row)) continue;
      for (const Record& summary : std::exchange(held_back_, {})) left_out_.add(summary.line);
      return false;
    }
    if (!held_back_.empty()) held_back_.push_back(std::exchange(row, {}));
  }
  if (!held_back_.empty()) {
    row = std::move(held_back_.front());
    held_back_.pop_front();
  }
  totals_->add(row.fields, columns().size());
  return true;
}

bool TableReader::read_ahead() {
  Record row;
  if (!read(row)) return false;
  ahead_.push_back(std::move(row));
  return true;
}

const std::deque<Record>& TableReader::first_rows(int64_t count) {
  size_t bytes = 0;
  for (const Record& row : ahead_) bytes += row.fields.held_bytes();
  while (std::ssize(ahead_) < count && bytes < kMostBytesAhead && read_ahead())
    bytes += ahead_.back().fields.held_bytes();
  return ahead_;
}

bool TableReader::next() {
  if (ahead_.empty()) return read(record_);
  record_ = std::move(ahead_.front());
  ahead_.pop_front();
  return true;
}

}  // namespace tightfit
