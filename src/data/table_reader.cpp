#include "data/table_reader.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/dialect.h"

namespace tightfit {
namespace {

constexpr size_t kMostBytesAhead = size_t{1} << 18U;

}  // namespace

TableReader::TableReader(const Path& path, TextFile file, bool header, std::optional<Dialect> dialect)
    : path_(path),
      reader_(std::move(file)),
      dialect_(dialect ? *dialect : detect_dialect(path, reader_.file().head())),
      header_(header) {
  if (!read_record()) refuse("{}: the file is empty.\nCheck the step that wrote it.", path_.string());
  for (size_t i = 0; i < record_.fields.size(); ++i) {
    columns_.push_back(header ? std::string(record_.fields[i]) : std::to_string(i + 1));
  }
  if (header && !read_record()) {
    refuse("{}: the table has a header and no rows.\nCheck the step that wrote it.", path_.string());
  }
  ahead_.push_back(std::exchange(record_, {}));
}

std::optional<size_t> TableReader::find_column(std::string_view name) const {
  const auto found = std::ranges::find(columns_, name);
  if (found == columns_.end()) return std::nullopt;
  if (std::ranges::count(columns_, name) > 1) {
    refuse("{}: several columns are named {}.\nRename all but one.", path_.string(), in_quotes(name));
  }
  return found - columns_.begin();
}

const std::deque<Record>& TableReader::first_rows(int64_t count) {
  size_t bytes = ahead_.front().fields.held_bytes();
  while (std::ssize(ahead_) < count && bytes < kMostBytesAhead && read_record()) {
    bytes += ahead_.emplace_back(std::exchange(record_, {})).fields.held_bytes();
  }
  return ahead_;
}

bool TableReader::next() {
  if (ahead_.empty()) return read_record();
  record_ = std::move(ahead_.front());
  ahead_.pop_front();
  return true;
}

bool TableReader::read_record() {
  while (reader_.next(dialect_, record_)) {
    // In a table of one column, a blank line is how an empty text is written.
    if (record_.blank && columns_.size() != 1) continue;
    check_record();
    return true;
  }
  return false;
}

void TableReader::check_record() const {
  const auto place = [&] { return fmt::format("{}, line {}", path_.string(), record_.line); };
  constexpr std::string_view quoting_rule = "Put the whole field in quotes, and double each quote inside it.";
  if (record_.fault == Record::Fault::unclosed_quote) {
    refuse("{}: a quote opens a field and is never closed.\n{}", place(), quoting_rule);
  }
  if (record_.fault == Record::Fault::text_after_quote) {
    refuse("{}: a quoted field is followed by more text{}, not by a {}.\n{}", place(),
           record_.last_line > record_.line ? fmt::format(" on line {}", record_.last_line) : "",
           dialect_.delimiter == ',' ? "comma" : "tab", quoting_rule);
  }
  for (size_t i = 0; i < record_.fields.size(); ++i) {
    const std::string_view field = record_.fields[i];
    require_utf8(field, place);
    const bool may_hide_rows =
        dialect_.delimiter == '\t' && record_.last_line > record_.line && field.find('\t') != std::string_view::npos;
    if (may_hide_rows && !can_be_read_again(path_)) {
      refuse(
          "{}: a quote here may open a field of several lines, or each line may be a row.\n"
          "Give the table as a file, not through a pipe.",
          place());
    }
  }
  if (!columns_.empty() && record_.fields.size() != columns_.size()) {
    refuse("{}: the row has {}, and the {} has {}.\n{}", place(), counted(std::ssize(record_.fields), "field"),
           header_ ? "header" : "first row", columns_.size(),
           columns_.size() == 1 ? "The table must start on the first line, with commas or tabs between its columns."
                                : "Correct the row. A field that holds the separator or a line break needs quotes.");
  }
}

}  // namespace tightfit
