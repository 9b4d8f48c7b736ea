#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "data/files/converted_tables.h"
#include "data/files/decoded_file.h"

namespace tightfit {

// Text that is taken from the front of a file, a block at a time. A line ends in LF, CRLF or CR.
class TextFile {
 public:
  // The encoding is detected unless it is given.
  explicit TextFile(const Path& path, std::string_view encoding = "");

  const Path& path() const { return path_; }
  // Of what it holds, once it is unpacked or converted, such as ".csv".
  const std::string& extension() const { return extension_; }
  const std::optional<ConvertedTable>& converted() const { return converted_; }
  std::string encoding() const { return file_->encoding(); }
  // The file's first block, after any byte order mark. Valid until something is taken.
  std::string_view head() const { return unread_; }
  // The whole lines of that block as a file of their own, so that a pipe can be looked at before it is read.
  TextFile first_lines() const;
  // Nothing for a pipe.
  std::optional<double> share_read() const { return file_ ? file_->packing().share_read() : std::nullopt; }

  bool has_more() { return !unread_.empty() || read_block(); }
  bool starts_with(char expected) { return has_more() && unread_.front() == expected; }
  // These two are false, and take nothing, if something else comes next.
  bool take(char expected);
  bool take_line_end();
  // Some of the bytes before the first of `stops`, valid until the next call. Empty only at a stop or at the end.
  std::string_view take_until(const char* stops);
  // Nothing at the end.
  std::optional<char> take_byte();
  void skip_line();

 private:
  TextFile() = default;
  bool read_block();

  Path path_;
  std::optional<ConvertedTable> converted_;
  std::unique_ptr<DecodedFile> file_;
  std::string extension_;
  // On the heap, so that `unread_` stays valid when this moves.
  std::unique_ptr<std::string> block_ = std::make_unique<std::string>();
  std::string_view unread_;
  bool is_whole_ = false;  // the first block is all there is
};

}  // namespace tightfit
