// Reads a file's text as UTF-8, whatever encoding it was saved in.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/files/code_page.h"
#include "data/files/text_converter.h"
#include "data/files/unpacked_file.h"

namespace tightfit {

// Unless the encoding is given, UTF-16 and UTF-32 are known by their start. Otherwise the first block that is not ASCII
// decides between UTF-8 and a code page. UTF-8 is passed on unchecked, since its reader can name the line.
class DecodedFile {
 public:
  static constexpr size_t kBlockBytes = size_t{1} << 16U;

  // `encoding` is a name that iconv knows, or "".
  DecodedFile(const Path& path, std::string_view encoding);

  const UnpackedFile& packing() const { return file_; }
  bool has_ended() const { return ended_ && raw_.empty(); }
  // Returns the encoding that has been detected so far.
  std::string encoding() const { return encoding_.empty() ? "UTF-8" : encoding_; }
  // Replaces `text` with the next block, which is the same from a pipe as from a file. Returns false at the end.
  bool read_block(std::string& text);

 private:
  void fill();
  void use(std::string_view encoding);
  void detect();
  void convert(std::string& text);
  [[noreturn]] void refuse_code_page(const CodePage& likeliest) const;
  [[noreturn]] void refuse_text(std::string_view problem, std::string_view converted) const;

  Path path_;
  UnpackedFile file_;
  std::string encoding_;  // empty while all has been ASCII
  // This is set only for a detected code page. A pipe's sample grows as it is read, and may overturn the detection.
  std::optional<CodePageSample> sample_;
  std::optional<TextConverter> converter_;  // none for UTF-8
  std::string raw_;
  bool ended_ = false;
  bool at_start_ = true;
  int64_t line_ = 1;  // at the start of `raw_`
};

}  // namespace tightfit
