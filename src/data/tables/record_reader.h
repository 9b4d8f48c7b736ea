// Splits delimited text, such as CSV, into records and fields.
#pragma once

#include <cstdint>

#include "data/cells/string_list.h"
#include "data/files/text_file.h"

namespace tightfit {

struct Dialect {
  char delimiter = ',';
  bool quoting = true;        // false: a quote is a character like any other
  int64_t skipped_lines = 0;  // above the table
  bool of_sheet = false;      // a record counts as one line, and may be of any width
  bool spaced = false;        // a space follows each separator, and is not part of the field
};

struct Record {
  enum class Fault : uint8_t { none, unclosed_quote, text_after_quote, too_long, too_wide };

  StringList fields;
  int64_t line = 0;  // where it starts, from 1
  int64_t last_line = 0;
  Fault fault = Fault::none;
  bool blank = false;          // an empty line, or one of only spaces
  bool leading_quote = false;  // some field starts with a quote
  bool bare_quote = false;     // some unquoted field holds a quote

  // A spreadsheet writes an empty row as a line of separators.
  bool is_only_separators() const { return fields.size() > 1 && fields.bytes() == 0 && !leading_quote; }
};

// Returns the fields a row must have: as many as the header, unless only it or only the rows end in a separator.
size_t width_of_rows(const Record& header, const Record& first_row);

class RecordReader {
 public:
  RecordReader(TextFile file, Dialect dialect);

  const TextFile& file() const { return file_; }
  const Dialect& dialect() const { return dialect_; }
  // Returns false at the end of the file. Nothing after a record with a fault can be trusted.
  bool next(Record& record);

 private:
  // These two append to the record's last field.
  void read_until(const char* stops, Record& record);
  void read_quoted(Record& record);

  TextFile file_;
  Dialect dialect_;
  int64_t line_ = 1;
};

}  // namespace tightfit
