#include "data/files/text_converter.h"

#include <cerrno>
#include <cstdint>

namespace tightfit {

TextConverter::TextConverter(const std::string& encoding) : handle_(iconv_open("UTF-8", encoding.c_str())) {}

TextConverter::~TextConverter() {
  if (is_known()) iconv_close(handle_);
}

bool TextConverter::is_known() const { return reinterpret_cast<intptr_t>(handle_) != -1; }

bool TextConverter::convert(std::string& raw, std::string& text) {
  constexpr size_t kLongestCharacter = 4;
  text.resize(kLongestCharacter * raw.size());
  char* in = raw.data();
  char* out = text.data();
  size_t in_left = raw.size();
  size_t out_left = text.size();
  const bool is_valid = iconv(handle_, &in, &in_left, &out, &out_left) != static_cast<size_t>(-1) || errno == EINVAL;
  text.resize(text.size() - out_left);
  raw.erase(0, raw.size() - in_left);
  return is_valid;
}

std::optional<std::string> in_utf8(std::string raw, const std::string& encoding) {
  TextConverter converter(encoding);
  std::string text;
  if (!converter.is_known() || !converter.convert(raw, text)) return std::nullopt;
  return text;
}

}  // namespace tightfit
