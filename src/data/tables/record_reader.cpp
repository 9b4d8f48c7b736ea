#include "data/tables/record_reader.h"

#include <array>
#include <utility>

#include "data/cells/limits.h"
#include "data/cells/row_room.h"

namespace tightfit {
namespace {

int64_t count_line_ends(std::string_view text) {
  int64_t count = 0;
  for (size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
    count += at == 0 || text[at - 1] != '\r' ? 1 : 0;
  for (size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1)) ++count;
  return count;
}

}  // namespace

size_t width_of_rows(const Record& header, const Record& first_row) {
  const size_t named = header.fields.size();
  const size_t given = first_row.fields.size();
  const bool row_ends_in_one = named > 1 && given == named + 1 && first_row.fields.back().empty();
  const bool header_ends_in_one = named == given + 1 && header.fields.back().empty();
  return row_ends_in_one || header_ends_in_one ? given : named;
}

RecordReader::RecordReader(TextFile file, Dialect dialect) : file_(std::move(file)), dialect_(dialect) {
  while (line_ <= dialect.skipped_lines && file_.has_more()) {
    if (dialect.of_sheet) {
      Record skipped;
      next(skipped);
    } else {
      file_.skip_line();
      ++line_;
    }
  }
}

bool RecordReader::next(Record& record) {
  if (!file_.has_more()) return false;
  record.fields.clear();
  record.last_line = record.line = line_;
  record.fault = Record::Fault::none;
  record.blank = record.leading_quote = record.bare_quote = false;
  do {
    if (record.fields.size() == kMostColumns) record.fault = Record::Fault::too_wide;
    if (dialect_.spaced && record.fields.size() > 0) file_.take(' ');
    record.fields.push_back("");
    const bool starts_with_quote = file_.starts_with('"');
    record.leading_quote |= starts_with_quote;
    if (starts_with_quote && dialect_.quoting) {
      read_quoted(record);
    } else {
      read_until(std::array{dialect_.delimiter, '\r', '\n', '\0'}.data(), record);
      record.bare_quote |= record.fields.back().find('"') != std::string_view::npos;
    }
    if (record.fault != Record::Fault::none) return true;
  } while (file_.take(dialect_.delimiter));

  record.blank = record.fields.size() == 1 && !record.leading_quote &&
                 record.fields.back().find_first_not_of(' ') == std::string_view::npos;
  record.last_line = line_++;
  if (!file_.take_line_end() && file_.has_more()) record.fault = Record::Fault::text_after_quote;
  return true;
}

void RecordReader::read_until(const char* stops, Record& record) {
  for (std::string_view part = file_.take_until(stops);; part = file_.take_until(stops)) {
    if (record.fields.bytes() + part.size() > kMostRowBytes) record.fault = Record::Fault::too_long;
    if (part.empty() || record.fault != Record::Fault::none) return;
    require_room_to_grow(record.fields.bytes(), part.size(), file_.path(), record.line);
    record.fields.extend_back(part);
  }
}

void RecordReader::read_quoted(Record& record) {
  file_.take('"');
  for (read_until("\"", record); record.fault == Record::Fault::none; read_until("\"", record)) {
    if (!file_.take('"')) {
      record.fault = Record::Fault::unclosed_quote;
    } else if (file_.take('"')) {
      require_room_to_grow(record.fields.bytes(), 1, file_.path(), record.line);
      record.fields.extend_back("\"");
    } else {
      line_ += dialect_.of_sheet ? 0 : count_line_ends(record.fields.back());
      return;
    }
  }
}

}  // namespace tightfit
