#include "data/record_reader.h"

#include <algorithm>

namespace tightfit {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 16U;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

int64_t count_line_ends(std::string_view text) {
  int64_t count = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' || (text[i] == '\n' && (i == 0 || text[i - 1] != '\r'))) ++count;
  }
  return count;
}

}  // namespace

RecordReader::RecordReader(const Path& path) : file_(path), block_(kBlockBytes) {
  // A pipe may give less than was asked for, and `head` must not depend on that.
  size_t filled = 0;
  while (filled < block_.size() && !ended_) {
    const size_t count = file_.read_next(std::span(block_).subspan(filled));
    filled += count;
    ended_ = count == 0;
  }
  unread_ = {block_.data(), filled};
  if (unread_.starts_with(kByteOrderMark)) unread_.remove_prefix(kByteOrderMark.size());
}

bool RecordReader::next(Dialect dialect, Record& record) {
  if (!has_more()) return false;
  record.fields.clear();
  record.line = line_;
  record.fault = Record::Fault::none;
  record.leading_quote = record.bare_quote = false;
  do {
    field_.clear();
    const bool starts_with_quote = has_more() && unread_.front() == '"';
    record.leading_quote |= starts_with_quote;
    if (starts_with_quote && dialect.quoting) {
      if (!read_quoted()) record.fault = Record::Fault::unclosed_quote;
    } else {
      read_bare(dialect.delimiter);
      record.bare_quote |= field_.find('"') != std::string::npos;
    }
    record.fields.push_back(field_);
  } while (take(dialect.delimiter));

  record.blank =
      record.fields.size() == 1 && !record.leading_quote && field_.find_first_not_of(' ') == std::string::npos;
  record.last_line = line_++;
  const bool carriage_return = take('\r');
  const bool line_feed = take('\n');
  if (!carriage_return && !line_feed && has_more()) record.fault = Record::Fault::text_after_quote;
  return true;
}

bool RecordReader::has_more() {
  if (unread_.empty() && !ended_) {
    unread_ = {block_.data(), file_.read_next(block_)};
    ended_ = unread_.empty();
  }
  return !unread_.empty();
}

bool RecordReader::take(char expected) {
  if (!has_more() || unread_.front() != expected) return false;
  unread_.remove_prefix(1);
  return true;
}

void RecordReader::read_bare(char delimiter) {
  const auto ends_field = [delimiter](char byte) { return byte == delimiter || byte == '\n' || byte == '\r'; };
  while (has_more()) {
    const auto length = static_cast<size_t>(std::ranges::find_if(unread_, ends_field) - unread_.begin());
    field_ += unread_.substr(0, length);
    unread_.remove_prefix(length);
    if (!unread_.empty()) return;
  }
}

bool RecordReader::read_quoted() {
  take('"');
  while (has_more()) {
    const std::string_view run = unread_.substr(0, unread_.find('"'));
    field_ += run;
    unread_.remove_prefix(run.size());
    if (unread_.empty()) continue;
    take('"');
    if (!take('"')) {
      line_ += count_line_ends(field_);
      return true;
    }
    field_ += '"';
  }
  return false;
}

}  // namespace tightfit
