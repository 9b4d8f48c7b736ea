#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/json.h"

struct pcre2_real_code_8;

namespace tightfit::text {

// What `\w` means to the `tokenizers` library outside a file's own patterns, for use inside brackets.
inline constexpr std::string_view kWordCharacters = R"(\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control})";

// A regular expression that matches only this text, for PCRE2 and Oniguruma alike.
std::string literal_pattern(std::string_view text);

// A compiled regular expression. Safe from several threads, and cheap to copy.
class Pattern {
 public:
  // `place` names the pattern in an error.
  Pattern(std::string_view regex, std::string place);
  // From {"String": ...} or {"Regex": ...}.
  explicit Pattern(const JsonFields& config);

  // Calls `visit(begin, end)` for each match in valid UTF-8, from left to right.
  void for_each_match(std::string_view text, const std::function<void(size_t, size_t)>& visit) const;

 private:
  std::shared_ptr<pcre2_real_code_8> code_;
  std::shared_ptr<pcre2_real_code_8> counted_code_;
  std::string place_;
};

}  // namespace tightfit::text
