#include "data/record_reader.h"

#include <array>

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

bool RecordReader::next(Dialect dialect, Record& record) {
  if (!file_.has_more()) return false;
  record.fields.clear();
  record.line = line_;
  record.fault = Record::Fault::none;
  record.leading_quote = record.bare_quote = false;
  do {
    record.fields.push_back("");
    const bool starts_with_quote = file_.starts_with('"');
    record.leading_quote |= starts_with_quote;
    if (starts_with_quote && dialect.quoting) {
      if (!read_quoted(record.fields)) record.fault = Record::Fault::unclosed_quote;
    } else {
      read_until(std::array{dialect.delimiter, '\r', '\n', '\0'}.data(), record.fields);
      record.bare_quote |= record.fields.back().find('"') != std::string_view::npos;
    }
  } while (file_.take(dialect.delimiter));

  record.blank = record.fields.size() == 1 && !record.leading_quote &&
                 record.fields.back().find_first_not_of(' ') == std::string_view::npos;
  record.last_line = line_++;
  if (!file_.take_line_end() && file_.has_more()) record.fault = Record::Fault::text_after_quote;
  return true;
}

void RecordReader::read_until(const char* stops, StringList& fields) {
  for (std::string_view part = file_.take_until(stops); !part.empty(); part = file_.take_until(stops))
    fields.extend_back(part);
}

bool RecordReader::read_quoted(StringList& fields) {
  file_.take('"');
  for (read_until("\"", fields); file_.take('"'); read_until("\"", fields)) {
    if (!file_.take('"')) {
      line_ += count_line_ends(fields.back());
      return true;
    }
    fields.extend_back("\"");
  }
  return false;
}

}  // namespace tightfit
