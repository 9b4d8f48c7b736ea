#include "data/tables/delimited_table.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/cells/limits.h"
#include "data/cells/row_room.h"
#include "data/cells/row_tally.h"
#include "data/files/file_checks.h"

namespace tightfit {
namespace {

class DelimitedTable final : public TableFormat {
 public:
  DelimitedTable(TextFile file, const TableHints& hints, Dialect dialect)
      : path_(file.path()),
        first_line_(quoted_first_line(file.head())),
        reader_(std::move(file), dialect),
        has_header_(hints.header),
        may_hide_rows_(dialect.delimiter == '\t' && hints.flags.quotes.empty() && !can_be_read_again(path_)) {
    if (!read(header_)) refuse("{}: the file is empty.\nCheck the step that wrote it.", path_.string());
    for (size_t i = 0; i < header_.fields.size(); ++i)
      columns_.push_back(has_header_ ? std::string(header_.fields[i]) : std::to_string(i + 1));
  }

  const std::vector<std::string>& columns() const override { return columns_; }
  const TextFile& file() const override { return reader_.file(); }
  std::optional<Dialect> dialect() const override { return reader_.dialect(); }

  bool next(Record& row) override {
    if (!has_header_ && width_ == 0) {
      row = std::exchange(header_, {});
      width_ = columns_.size();
      return true;
    }
    if (!read(row)) return false;
    if (width_ == 0) width_ = width_of_rows(header_, row);
    if (row.fields.size() != width_ && !reader_.dialect().of_sheet) refuse_width(row);
    if (width_ > columns_.size() && !row.fields.back().empty() && !reader_.dialect().of_sheet) {
      refuse(
          "{}: {} is under no column of the header.\nCorrect the row. If rows start with their names, as R writes "
          "them, name that column too.",
          place(row), in_quotes(row.fields.back()));
    }
    while (row.fields.size() < columns_.size()) row.fields.push_back("");
    if (repeats_header(row)) {
      refuse("{}: repeats the header, as when files have been joined.\nRemove that line. --train takes several files.",
             place(row));
    }
    return true;
  }

  std::string description() const override {
    const Dialect& dialect = reader_.dialect();
    return fmt::format("{}{} between columns{}", name_of_delimiter(dialect.delimiter),
                       dialect.spaced ? " and space" : "", dialect.quoting ? "" : ", literal quotes");
  }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes;
    if (const int64_t lines = reader_.dialect().skipped_lines; lines > 0) {
      notes.push_back(fmt::format("{}: the table starts on line {}. What is above it is skipped: {}.", path_.string(),
                                  lines + 1, first_line_));
    }
    if (empty_rows_.rows > 0) {
      notes.push_back(fmt::format("{}: skipped {} with nothing in any column, first on line {}.", path_.string(),
                                  counted(empty_rows_.rows, "line"), empty_rows_.first_line));
    }
    return notes;
  }

 private:
  static std::string quoted_first_line(std::string_view head) {
    head.remove_prefix(std::min(head.size(), head.find_first_not_of("\r\n")));
    return in_quotes(head.substr(0, head.find_first_of("\r\n")));
  }

  std::string place(const Record& record) const { return fmt::format("{}, line {}", path_.string(), record.line); }

  bool read(Record& record) {
    while (reader_.next(record)) {
      refuse_fault(record);
      // In a table of one column, a blank line is how an empty text is written.
      if (columns_.size() != 1 && (record.blank || record.is_only_separators())) {
        if (!record.blank && !columns_.empty()) empty_rows_.add(record.line);
        continue;
      }
      check_fields(record);
      // A header's names, or a row's cells, are about to be copied.
      require_room_for_row(kCopiesOfRow * record.fields.bytes(), path_, record.line);
      return true;
    }
    return false;
  }

  void refuse_fault(const Record& record) const {
    constexpr std::string_view kQuotingRule =
        "Put the whole field in quotes, and double each quote inside it. If no field is quoted, pass --quotes literal.";
    switch (record.fault) {
      case Record::Fault::none:
        return;
      case Record::Fault::too_long:
        refuse_long_row(place(record), "Look for a quote that is never closed, or shorten the row.");
      case Record::Fault::too_wide:
        refuse_wide_row(place(record));
      case Record::Fault::unclosed_quote:
        refuse("{}: a quote opens a field and is never closed.\n{}", place(record), kQuotingRule);
      case Record::Fault::text_after_quote:
        refuse("{}: a quoted field is followed by more text{}, not by a {}.\n{}", place(record),
               record.last_line > record.line ? fmt::format(" on line {}", record.last_line) : "",
               name_of_delimiter(reader_.dialect().delimiter), kQuotingRule);
    }
  }

  void check_fields(const Record& record) const {
    for (size_t i = 0; i < record.fields.size(); ++i) {
      const std::string_view field = record.fields[i];
      require_utf8(field, [&] { return place(record); });
      if (may_hide_rows_ && record.last_line > record.line && field.find('\t') != std::string_view::npos) {
        refuse(
            "{}: a quote here may open a field of several lines, or each line may be a row.\n"
            "Pass --quotes csv or --quotes literal, or give the table as a file, not through a pipe.",
            place(record));
      }
    }
  }

  bool repeats_header(const Record& row) const {
    if (!has_header_ || columns_.size() < 2) return false;
    for (size_t i = 0; i < columns_.size(); ++i) {
      // Each of the joined files may have a byte order mark, which also hides a first quote.
      const bool is_marked = i == 0 && row.fields[i].starts_with("\ufeff");
      if (row.fields[i] != columns_[i] && !is_marked) return false;
    }
    return true;
  }

  [[noreturn]] void refuse_width(const Record& row) const {
    const bool as_header = has_header_ && width_ == columns_.size();
    refuse("{}: the row has {}, and the {} has {}.\n{}", place(row), counted(std::ssize(row.fields), "field"),
           as_header ? "header" : "first row", width_,
           width_ == 1
               ? "Check the columns' names. --delimiter and --skip-lines say what separates them, and where they start."
               : "Correct the row. A field that holds the separator or a line break needs quotes.");
  }

  Path path_;
  std::string first_line_;
  RecordReader reader_;
  bool has_header_;
  bool may_hide_rows_;
  Record header_;  // or the first row
  std::vector<std::string> columns_;
  size_t width_ = 0;  // of each row, once there has been one
  RowTally empty_rows_;
};

}  // namespace

std::unique_ptr<TableFormat> open_delimited_table(TextFile file, const TableHints& hints,
                                                  std::optional<Dialect> dialect) {
  const Dialect chosen = dialect ? *dialect : detect_dialect(file, hints);
  return std::make_unique<DelimitedTable>(std::move(file), hints, chosen);
}

}  // namespace tightfit
