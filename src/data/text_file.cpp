#include "data/text_file.h"

#include <cstring>

namespace tightfit {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 16U;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

}  // namespace

TextFile::TextFile(const Path& path) : file_(std::make_unique<UnpackedFile>(path)), block_(kBlockBytes + 1) {
  // A pipe may give less than was asked for, and `head` must not depend on that.
  size_t filled = 0;
  while (filled < kBlockBytes && !ended_) {
    const size_t count = file_->read_next(std::span(block_).subspan(filled, kBlockBytes - filled));
    filled += count;
    ended_ = count == 0;
  }
  hold(filled);
  if (unread_.starts_with(kByteOrderMark)) unread_.remove_prefix(kByteOrderMark.size());
}

TextFile TextFile::first_lines() const {
  const std::string_view lines = ended_ ? unread_ : unread_.substr(0, unread_.find_last_of("\r\n"));
  TextFile copy;
  copy.block_.resize(lines.size() + 1);
  copy.hold(lines.copy(copy.block_.data(), lines.size()));
  copy.ended_ = true;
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

bool TextFile::read_block() {
  if (!ended_) hold(file_->read_next(std::span(block_).first(kBlockBytes)));
  ended_ = unread_.empty();
  return !ended_;
}

void TextFile::hold(size_t bytes) {
  block_[bytes] = '\0';
  unread_ = {block_.data(), bytes};
}

}  // namespace tightfit
