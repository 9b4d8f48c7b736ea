// Turns text of another encoding into UTF-8, with iconv.
#pragma once

#include <iconv.h>

#include <optional>
#include <string>

namespace tightfit {

class TextConverter {
 public:
  explicit TextConverter(const std::string& encoding);
  TextConverter(const TextConverter&) = delete;
  TextConverter& operator=(const TextConverter&) = delete;
  ~TextConverter();

  // Whether iconv has the encoding. If not, `convert` must not be called.
  bool is_known() const;
  // Replaces `text` with the whole characters at the start of `raw`, and takes their bytes off it. False if it has
  // stopped at bytes that are no character, and not merely at the start of one.
  bool convert(std::string& raw, std::string& text);

 private:
  iconv_t handle_;
};

// Nothing if the encoding is unknown, or if the bytes are not valid in it.
std::optional<std::string> in_utf8(std::string raw, const std::string& encoding);

}  // namespace tightfit
