// Lets a parser consume a file's text from the front, reading a block at a time. A line ends in LF, CRLF or CR.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "data/files/converted_tables.h"
#include "data/files/decoded_file.h"

namespace tightfit {

class TextFile {
 public:
  // The encoding is detected unless it is given.
  explicit TextFile(const Path& path, std::string_view encoding = "");

  const Path& path() const { return path_; }
  // Returns the extension of the content once it is decompressed or converted, such as ".csv".
  const std::string& extension() const { return extension_; }
  const std::optional<ConvertedTable>& converted() const { return converted_; }
  std::string encoding() const { return file_->encoding(); }
  // Returns the file's first block, after any byte order mark. It is valid until something is consumed.
  std::string_view head() const { return unread_; }
  // Copies the complete lines of that block into a TextFile, so that a pipe can be inspected before it is read.
  TextFile first_lines() const;
  // Returns the fraction of the file that has been read, or nothing for a pipe.
  std::optional<double> share_read() const { return file_ ? file_->packing().share_read() : std::nullopt; }

  bool has_more() { return !unread_.empty() || read_block(); }
  bool starts_with(char expected) { return has_more() && unread_.front() == expected; }
  // These two return false, and consume nothing, if something else comes next.
  bool take(char expected);
  bool take_line_end();
  // Returns some bytes before the first of `stops`, valid until the next call. It is empty only at a stop or the end.
  std::string_view take_until(const char* stops);
  // Returns nothing at the end of the file.
  std::optional<char> take_byte();
  void skip_line();

 private:
  TextFile() = default;
  bool read_block();

  Path path_;
  std::optional<ConvertedTable> converted_;
  std::unique_ptr<DecodedFile> file_;
  std::string extension_;
  // The block is on the heap, so that `unread_` stays valid when the TextFile moves.
  std::unique_ptr<std::string> block_ = std::make_unique<std::string>();
  std::string_view unread_;
  bool is_whole_ = false;  // the first block is all there is
};

}  // namespace tightfit
