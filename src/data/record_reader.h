#pragma once

#include <cstdint>
#include <utility>

#include "data/string_list.h"
#include "data/text_file.h"

namespace tightfit {

struct Dialect {
  char delimiter = ',';
  bool quoting = true;  // false: a quote is a character like any other
};

struct Record {
  enum class Fault : uint8_t { none, unclosed_quote, text_after_quote };

  StringList fields;
  int64_t line = 0;  // where it starts, from 1
  int64_t last_line = 0;
  Fault fault = Fault::none;
  bool blank = false;          // a line of nothing, or of spaces
  bool leading_quote = false;  // some field starts with a quote
  bool bare_quote = false;     // some unquoted field holds a quote
};

// Cuts a file into records and fields.
class RecordReader {
 public:
  explicit RecordReader(TextFile file) : file_(std::move(file)) {}

  const TextFile& file() const { return file_; }
  // False at the end of the file. Nothing after a record with a fault can be trusted.
  bool next(Dialect dialect, Record& record);

 private:
  // These two add to the last field.
  void read_until(const char* stops, StringList& fields);
  bool read_quoted(StringList& fields);

  TextFile file_;
  int64_t line_ = 1;
};

}  // namespace tightfit
