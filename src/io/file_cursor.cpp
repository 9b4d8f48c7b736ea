#include "io/file_cursor.h"

#include <algorithm>

#include "base/error.h"

namespace tightfit {

void damaged(const InputFile& file, std::string_view fault) {
  refuse("{}: {}.\nDownload or copy the file again.", file.path().string(), fault);
}

FileCursor::FileCursor(const InputFile& file, uint64_t begin, uint64_t bytes, std::string_view part)
    : file_(file), part_(part), position_(begin), end_(begin + bytes) {
  if (begin > file.size() || bytes > file.size() - begin) {
    damaged(file, fmt::format("is cut short or damaged: it ends before {} does", part));
  }
}

std::string FileCursor::text(uint64_t bytes) {
  require(bytes);
  std::string text(bytes, '\0');
  read(text);
  return text;
}

void FileCursor::skip(uint64_t bytes) {
  require(bytes);
  position_ += bytes;
}

void FileCursor::require(uint64_t bytes) const {
  if (bytes > left()) damaged(file_, fmt::format("is cut short or damaged at byte {}, inside {}", end_, part_));
}

void FileCursor::read(std::span<char> out) {
  require(out.size());
  for (char& byte : out) {
    if (position_ >= buffer_end_) {
      const auto block = std::span(buffer_).first(std::min<uint64_t>(buffer_.size(), left()));
      file_.read_at(position_, std::as_writable_bytes(block));
      buffer_begin_ = position_;
      buffer_end_ = position_ + block.size();
    }
    byte = buffer_[position_++ - buffer_begin_];
  }
}

}  // namespace tightfit
