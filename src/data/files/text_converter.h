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

  // Returns whether iconv has the encoding. If not, `convert` must not be called.
  bool is_known() const;
  // Replaces `text` with the complete characters at the start of `raw`, and removes their bytes from `raw`. Returns
  // false if it stopped at invalid bytes, and not merely at an incomplete character.
  bool convert(std::string& raw, std::string& text);

 private:
  iconv_t handle_;
};

// Returns nothing if the encoding is unknown, or if the bytes are not valid in it.
std::optional<std::string> in_utf8(std::string raw, const std::string& encoding);

}  // namespace tightfit
