#include "data/table_reader.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/column_names.h"
#include "data/delimited_table.h"
#include "data/file_names.h"
#include "data/json_records.h"
#include "data/json_table.h"

namespace tightfit {
namespace {

constexpr size_t kMostBytesAhead = size_t{1} << 18U;
// No flag would name a longer one.
constexpr size_t kLongestName = size_t{1} << 16U;

}  // namespace

TableReader::TableReader(const Path& path, TextFile file, const TableHints& hints, std::optional<Dialect> dialect)
    : path_(path) {
  const bool is_json = holds_json(file) && (hints.flags.delimiter.empty() || names_json(file.extension()));
  format_ =
      is_json ? open_json_table(path, std::move(file)) : open_delimited_table(path, std::move(file), hints, dialect);
  if (!read_ahead()) {
    refuse("{}: the table has {}no rows.\nCheck the step that wrote it.", path_.string(),
           columns().empty() ? "" : "a header and ");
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

bool TableReader::read_ahead() {
  Record row;
  if (!format_->next(row)) return false;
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
  if (ahead_.empty()) return format_->next(record_);
  record_ = std::move(ahead_.front());
  ahead_.pop_front();
  return true;
}

}  // namespace tightfit
