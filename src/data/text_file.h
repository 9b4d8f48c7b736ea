#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "data/unpacked_file.h"

namespace tightfit {

// Text that is taken from the front of a file, a block at a time. A line ends in LF, CRLF or CR.
class TextFile {
 public:
  explicit TextFile(const Path& path);

  // The file's first block, after any UTF-8 byte order mark. Valid until something is taken.
  std::string_view head() const { return unread_; }
  // The whole lines of that block as a file of their own, so that a pipe can be looked at before it is read.
  TextFile first_lines() const;
  // Nothing for a pipe.
  std::optional<double> share_read() const { return file_ ? file_->share_read() : std::nullopt; }

  bool has_more() { return !unread_.empty() || read_block(); }
  bool starts_with(char expected) { return has_more() && unread_.front() == expected; }
  // These two are false, and take nothing, if something else comes next.
  bool take(char expected);
  bool take_line_end();
  // Some of the bytes before the first of `stops`, valid until the next call. Empty only at a stop or at the end.
  std::string_view take_until(const char* stops);

 private:
  TextFile() = default;
  bool read_block();
  void hold(size_t bytes);

  std::unique_ptr<UnpackedFile> file_;
  std::vector<char> block_;  // with a zero after its bytes
  std::string_view unread_;
  bool ended_ = false;
};

}  // namespace tightfit
