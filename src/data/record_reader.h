#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "data/string_list.h"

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

// Cuts a file into records and fields, a block at a time. A line ends in LF, CRLF or CR.
class RecordReader {
 public:
  explicit RecordReader(const Path& path);

  // The file's first block, after any UTF-8 byte order mark. Valid until `next` is called.
  std::string_view head() const { return unread_; }
  // False at the end of the file. Nothing after a record with a fault can be trusted.
  bool next(Dialect dialect, Record& record);

 private:
  bool has_more();
  bool take(char expected);
  void read_bare(char delimiter);
  bool read_quoted();

  InputFile file_;
  std::vector<char> block_;
  std::string_view unread_;
  bool ended_ = false;
  std::string field_;
  int64_t line_ = 1;
};

}  // namespace tightfit
