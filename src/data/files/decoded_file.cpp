#include "data/files/decoded_file.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/files/file_checks.h"
#include "text/unicode.h"

namespace tightfit {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kUtf8 = "UTF-8";
constexpr size_t kLongestCharacter = 4;

std::string_view encoding_by_start(std::string_view start) {
  if (start.starts_with("\xef\xbb\xbf")) return kUtf8;
  if (start.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (start.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  // Without a byte order mark, UTF-16 shows in a header's first two letters.
  const auto has_zeros_at = [&](size_t first) {
    return start.size() >= 4 && start[first] == 0 && start[first + 2] == 0 && start[1 - first] != 0 &&
           start[3 - first] != 0;
  };
  if (start.starts_with("\xff\xfe") || has_zeros_at(1)) return "UTF-16LE";
  if (start.starts_with("\xfe\xff") || has_zeros_at(0)) return "UTF-16BE";
  return "";
}

// Counts the bytes of a block that are not ASCII, by whether they are valid UTF-8.
struct HighBytes {
  size_t in_utf8 = 0;
  size_t stray = 0;
};

HighBytes count_high_bytes(std::string_view block, bool is_last) {
  HighBytes found;
  const auto is_high = [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; };
  for (size_t at = 0; at < block.size(); ++at) {
    const size_t start = at;
    while (at < block.size() && is_high(block[at])) ++at;
    std::string_view run = block.substr(start, at - start);
    while (!run.empty()) {
      const size_t valid = valid_utf8_prefix(run);
      found.in_utf8 += valid;
      // The next block may complete this character.
      if (valid == run.size() || (!is_last && at == block.size() && run.size() - valid < kLongestCharacter)) break;
      ++found.stray;
      run.remove_prefix(valid + 1);
    }
  }
  return found;
}

CodePageSample sample_of_file(const Path& path) {
  CodePageSample sample;
  UnpackedFile file(path);
  std::string block(DecodedFile::kBlockBytes, '\0');
  for (size_t count = file.read_next(block); count > 0 && !sample.is_full(); count = file.read_next(block))
    sample.add(std::string_view(block).substr(0, count));
  return sample;
}

}  // namespace

DecodedFile::DecodedFile(const Path& path, std::string_view encoding) : path_(path), file_(path) {
  if (!encoding.empty()) use(encoding);
}

bool DecodedFile::read_block(std::string& text) {
  text.clear();
  while (text.empty() && !has_ended()) {
    fill();
    detect();
    at_start_ = false;
    if (converter_) {
      convert(text);
    } else {
      // An incomplete character is held back until the rest of it arrives and tells the encoding.
      const size_t whole = encoding_.empty() ? valid_utf8_prefix(raw_) : raw_.size();
      std::swap(text, raw_);
      raw_.assign(text, whole);
      text.resize(whole);
    }
    if (encoding_ != kUtf8) {
      for (size_t at = text.find('\n'); at != std::string::npos; at = text.find('\n', at + 1)) ++line_;
    }
  }
  return !text.empty();
}

void DecodedFile::fill() {
  size_t filled = raw_.size();
  raw_.resize(kBlockBytes);
  while (filled < kBlockBytes && !ended_) {
    const size_t count = file_.read_next(std::span(raw_).subspan(filled));
    filled += count;
    ended_ = count == 0;
  }
  raw_.resize(filled);
}

void DecodedFile::use(std::string_view encoding) {
  // Python's spellings of these encodings are accepted too.
  const std::string name = ascii_lowercase(encoding);
  const bool is_utf8 = name == "utf-8" || name == "utf8" || name == "utf-8-sig";
  encoding_ = is_utf8 ? kUtf8 : name == "latin-1" ? "latin1" : encoding;
  if (!is_utf8 && !converter_.emplace(encoding_).is_known()) {
    refuse("--encoding: {} is not known here.\nPass one that `iconv -l` lists, such as utf-8, utf-16 or cp1251.",
           in_quotes(encoding_));
  }
}

void DecodedFile::detect() {
  if (at_start_) refuse_binary_formats(path_, raw_);
  if (at_start_ && encoding_.empty() && !encoding_by_start(raw_).empty()) use(encoding_by_start(raw_));
  if (!encoding_.empty() && !sample_) return;
  if (text::is_ascii(raw_)) return;
  const HighBytes high = count_high_bytes(raw_, ended_);
  if (sample_) {
    if (high.in_utf8 > high.stray) refuse_text("UTF-8 follows here, and earlier lines are not UTF-8", "");
    if (can_be_read_again(path_) || !sample_->add(raw_)) return;
    if (const CodePage page = sample_->detect(); page.name != encoding_) refuse_code_page(page);
    return;
  }
  if (high.in_utf8 + high.stray == 0) return;
  // A few byte pairs of a code page are valid UTF-8 by chance, such as a sharp s before a closing quote. With more than
  // that, or with zero bytes, the file is damaged or is not text, and the reader refuses its first invalid line.
  if (3 * high.in_utf8 > high.stray || raw_.find('\0') != std::string::npos) return use(kUtf8);
  if (can_be_read_again(path_)) {
    sample_ = sample_of_file(path_);
  } else {
    sample_.emplace().add(raw_);
  }
  const CodePage page = sample_->detect();
  if (!page.is_sure) refuse_code_page(page);
  use(page.name);
}

void DecodedFile::convert(std::string& text) {
  if (!converter_->convert(raw_, text) || (ended_ && !raw_.empty()))
    refuse_text(fmt::format("the text is not valid {}{}", sample_ ? "UTF-8, nor " : "", encoding_), text);
}

void DecodedFile::refuse_code_page(const CodePage& likeliest) const {
  const std::string_view valid = std::string_view(raw_).substr(0, valid_utf8_prefix(raw_));
  const bool suggests_another = !likeliest.name.empty() && likeliest.name != kWesternCodePage;
  refuse(
      "{}, line {}: the text is not valid UTF-8, and its code page cannot be told for sure.\nSave the file as UTF-8, "
      "or pass its --encoding: {}{} is the usual one for Western European languages.",
      path_.string(), line_ + std::ranges::count(valid, '\n'),
      suggests_another ? fmt::format("it may be {}, and ", likeliest.name) : "", kWesternCodePage);
}

void DecodedFile::refuse_text(std::string_view problem, std::string_view converted) const {
  refuse("{}, {}line {}: {}.\nSave the file as UTF-8, or pass its --encoding.", path_.string(),
         converted.empty() ? "from " : "", line_ + std::ranges::count(converted, '\n'), problem);
}

}  // namespace tightfit
