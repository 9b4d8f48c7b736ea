// Splits JSON Lines, or one JSON array, into the texts of its objects.
#pragma once

#include <cstdint>
#include <string>

#include "data/files/text_file.h"

namespace tightfit {

// Decides by the file's name, or by a start such as `{"` or `[{`.
bool holds_json(const TextFile& file);

struct JsonRecord {
  std::string text;
  int64_t line = 0;  // where it starts
};

// The text is split before it is parsed, because a parser would need the whole array in memory.
class JsonRecords {
 public:
  explicit JsonRecords(TextFile file);

  const TextFile& file() const { return file_; }
  bool is_array() const { return is_array_; }
  std::string place(int64_t line) const;
  // Returns false at the end of the file.
  bool next(JsonRecord& record);

 private:
  void skip_spaces();
  bool reach_next_object();
  char copy_through(const char* stops, JsonRecord& record);

  TextFile file_;
  int64_t line_ = 1;
  bool is_array_ = false;
  bool has_begun_ = false;
  bool has_ended_ = false;
};

}  // namespace tightfit
