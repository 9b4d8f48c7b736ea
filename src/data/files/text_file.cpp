#include "data/files/text_file.h"

#include <cstring>

#include "data/files/file_names.h"

namespace tightfit {

TextFile::TextFile(const Path& path, std::string_view encoding)
    : path_(path),
      converted_(converted_table(path)),
      file_(std::make_unique<DecodedFile>(converted_ ? converted_->file : path, converted_ ? "UTF-8" : encoding)),
      extension_(unpacked_extension(file_->packing().name())) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (converted_) extension_ = converted_->is_sheet ? ".csv" : ".jsonl";
  read_block();
  is_whole_ = file_->has_ended();
  if (unread_.starts_with(kByteOrderMark)) unread_.remove_prefix(kByteOrderMark.size());
}

TextFile TextFile::first_lines() const {
  TextFile copy;
  copy.unread_ = *copy.block_ = is_whole_ ? unread_ : unread_.substr(0, unread_.find_last_of("\r\n"));
  copy.is_whole_ = true;
  return copy;
}

bool TextFile::take(char expected) {
  if (!starts_with(expected)) return false;
  unread_.remove_prefix(1);
  return true;
}

bool TextFile::take_line_end() {
  const bool carriage_return = take('\r');
  return take('\n') || carriage_return;
}

std::string_view TextFile::take_until(const char* stops) {
  if (!has_more()) return {};
  // strcspn is several times as fast as a loop, but also stops at a zero in the text.
  const char* const start = std::to_address(unread_.begin());
  size_t length = std::strcspn(start, stops);
  while (length < unread_.size() && start[length] == '\0') length += 1 + std::strcspn(start + length + 1, stops);
  unread_.remove_prefix(length);
  return {start, length};
}

std::optional<char> TextFile::take_byte() {
  if (!has_more()) return std::nullopt;
  const char byte = unread_.front();
  unread_.remove_prefix(1);
  return byte;
}

void TextFile::skip_line() {
  while (!take_until("\r\n").empty()) {
  }
  take_line_end();
}

bool TextFile::read_block() {
  if (!file_ || !file_->read_block(*block_)) return false;
  unread_ = *block_;
  return true;
}

}  // namespace tightfit
