#include "data/tables/json_records.h"

#include <utility>

#include "base/error.h"
#include "base/frames.h"
#include "base/json.h"
#include "base/wording.h"
#include "data/cells/limits.h"
#include "data/cells/row_room.h"
#include "data/files/file_names.h"

namespace tightfit {
namespace {

constexpr std::string_view kWantedForm = "Write an object for each row, as pandas' to_json(orient=\"records\") does.";

}  // namespace

bool holds_json(const TextFile& file) {
  if (names_json(file.extension())) return true;
  std::string start;
  for (const char byte : file.head()) {
    if (byte != ' ' && byte != '\t' && byte != '\r' && byte != '\n') start += byte;
    if (start.size() == 3) break;
  }
  return !file.converted() && (start.starts_with("{\"") || start == "[{\"");
}

JsonRecords::JsonRecords(TextFile file) : file_(std::move(file)) {
  skip_spaces();
  is_array_ = file_.take('[');
}

std::string JsonRecords::place(int64_t line) const {
  return fmt::format("{}, {}", file_.path().string(), line_in(file_.path(), line));
}

void JsonRecords::skip_spaces() {
  while (true) {
    if (file_.take_line_end()) {
      ++line_;
    } else if (!file_.take(' ') && !file_.take('\t')) {
      return;
    }
  }
}

bool JsonRecords::reach_next_object() {
  skip_spaces();
  if (is_array_ && !has_ended_ && file_.take(']')) {
    has_ended_ = true;
    skip_spaces();
  }
  if (!file_.has_more()) {
    if (!is_array_ || has_ended_) return false;
    refuse("{}: the JSON array is never closed, so the file may be cut short.\nDownload or copy it again.",
           place(line_));
  }
  const bool lacks_comma = std::exchange(has_begun_, true) && is_array_ && !file_.take(',');
  skip_spaces();
  if (has_ended_ || lacks_comma || !file_.starts_with('{')) {
    refuse("{}: {} is not the next JSON object.\n{}", place(line_), in_quotes(file_.take_until("\r\n")), kWantedForm);
  }
  return true;
}

// Copies up to and including the first of `stops`, and returns that character.
char JsonRecords::copy_through(const char* stops, JsonRecord& record) {
  for (std::string_view part = file_.take_until(stops);; part = file_.take_until(stops)) {
    if (record.text.size() + part.size() > kMostRowBytes) refuse_long_row(place(record.line), kWantedForm);
    if (part.empty()) break;
    require_room_to_grow(record.text.size(), part.size(), file_.path(), record.line);
    record.text += part;
  }
  const std::optional<char> stop = file_.take_byte();
  if (!stop)
    refuse("{}: the JSON object is never closed, so the file may be cut short.\nCorrect it, or copy it again.",
           place(record.line));
  require_room_to_grow(record.text.size(), 2, file_.path(), record.line);
  record.text += *stop;
  line_ += *stop == '\n' ? 1 : 0;
  return *stop;
}

bool JsonRecords::next(JsonRecord& record) {
  if (!reach_next_object()) return false;
  record.text.clear();
  record.line = line_;
  size_t depth = 0;
  do {
    const char stop = copy_through("\"{}[]\n", record);
    if (stop == '}' || stop == ']') --depth;
    if ((stop == '{' || stop == '[') && ++depth > Json::kMostDepth)
      refuse("{}: the JSON is nested more than {} deep, which is the limit.\n{}", place(line_), Json::kMostDepth,
             kWantedForm);
    while (stop == '"' && copy_through("\"\\", record) == '\\') record.text += file_.take_byte().value_or(' ');
  } while (depth > 0);
  return true;
}

}  // namespace tightfit
