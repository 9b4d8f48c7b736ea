#include "data/decoded_file.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/error.h"
#include "base/wording.h"
#include "data/file_checks.h"
#include "text/unicode.h"

namespace tightfit {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kUtf8 = "UTF-8";
constexpr std::string_view kWestern = "Windows-1252";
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

// Of the bytes of a block that are not ASCII.
struct HighBytes {
  size_t in_utf8 = 0;
  size_t stray = 0;
  size_t in_runs = 0;  // of three or more, as in the words of other scripts than Latin
  bool has_zero = false;
};

HighBytes count_high_bytes(std::string_view block, bool is_last) {
  HighBytes found{.has_zero = block.find('\0') != std::string_view::npos};
  const auto is_high = [](char byte) { return static_cast<unsigned char>(byte) >= 0x80; };
  for (size_t at = 0; at < block.size(); ++at) {
    const size_t start = at;
    while (at < block.size() && is_high(block[at])) ++at;
    std::string_view run = block.substr(start, at - start);
    found.in_runs += run.size() >= 3 ? run.size() : 0;
    while (!run.empty()) {
      const size_t valid = valid_utf8_prefix(run);
      found.in_utf8 += valid;
      // The next block may complete it.
      if (valid == run.size() || (!is_last && at == block.size() && run.size() - valid < kLongestCharacter)) break;
      ++found.stray;
      run.remove_prefix(valid + 1);
    }
  }
  return found;
}

}  // namespace

struct DecodedFile::Converter {
  explicit Converter(const std::string& encoding) : handle(iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<intptr_t>(handle) == -1) {
      refuse("--encoding: {} is not known here.\nPass one that `iconv -l` lists, such as utf-8, utf-16 or cp1251.",
             in_quotes(encoding));
    }
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { iconv_close(handle); }

  iconv_t handle;
};

DecodedFile::DecodedFile(const Path& path, std::string_view encoding) : path_(path), file_(path) {
  if (!encoding.empty()) use(encoding);
}

DecodedFile::~DecodedFile() = default;

bool DecodedFile::read_block(std::string& text) {
  text.clear();
  while (text.empty() && !has_ended()) {
    fill();
    detect();
    at_start_ = false;
    if (converter_) {
      convert(text);
    } else {
      // A character's start waits for the rest, which tells the encoding.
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
  // As Python spells them.
  const std::string name = ascii_lowercase(encoding);
  const bool is_utf8 = name == "utf-8" || name == "utf8" || name == "utf-8-sig";
  encoding_ = is_utf8 ? kUtf8 : name == "latin-1" ? "latin1" : encoding;
  if (!is_utf8) converter_ = std::make_unique<Converter>(encoding_);
}

void DecodedFile::detect() {
  if (at_start_) refuse_binary_formats(path_, raw_);
  if (at_start_ && encoding_.empty() && !encoding_by_start(raw_).empty()) use(encoding_by_start(raw_));
  if (!encoding_.empty() && !is_guess_) return;
  if (text::is_ascii(raw_)) return;
  const HighBytes high = count_high_bytes(raw_, ended_);
  if (is_guess_) {
    if (high.in_utf8 > high.stray) refuse_text("UTF-8 follows here, and earlier lines are not UTF-8", "");
    return;
  }
  if (high.in_utf8 + high.stray == 0) return;
  // Whatever is not clearly Western text is refused by the reader, as UTF-8 that is not valid.
  // A few Western pairs are valid UTF-8 by chance, such as a sharp s before a closing quote.
  const bool has_much_utf8 = 3 * high.in_utf8 > high.stray;
  is_guess_ = !has_much_utf8 && 2 * high.in_runs < high.stray && !high.has_zero;
  use(is_guess_ ? kWestern : kUtf8);
}

void DecodedFile::convert(std::string& text) {
  text.resize(kLongestCharacter * raw_.size());
  char* in = raw_.data();
  char* out = text.data();
  size_t in_left = raw_.size();
  size_t out_left = text.size();
  const bool stopped = iconv(converter_->handle, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1);
  const bool needs_more = stopped && errno == EINVAL && !ended_;
  text.resize(text.size() - out_left);
  if (stopped && !needs_more)
    refuse_text(fmt::format("the text is not valid {}{}", is_guess_ ? "UTF-8, nor " : "", encoding_), text);
  raw_.erase(0, raw_.size() - in_left);
}

void DecodedFile::refuse_text(std::string_view problem, std::string_view converted) const {
  refuse("{}, {}line {}: {}.\nSave the file as UTF-8, or pass its --encoding.", path_.string(),
         converted.empty() ? "from " : "", line_ + std::ranges::count(converted, '\n'), problem);
}

}  // namespace tightfit
