// Characters as the `tokenizers` library sees them. Every text here is valid UTF-8.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tightfit::text {

constexpr bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U; }

constexpr size_t character_bytes(char first_byte) {
  const auto byte = static_cast<unsigned char>(first_byte);
  if (byte < 0xe0) return byte < 0x80 ? 1 : 2;
  return byte < 0xf0 ? 3 : 4;
}

// Reads the character at `position`, and steps past it.
inline char32_t next_character(std::string_view text, size_t& position) {
  const size_t bytes = character_bytes(text[position]);
  char32_t character = static_cast<unsigned char>(text[position++]);
  if (bytes > 1) character &= 0x7fU >> bytes;
  for (size_t i = 1; i < bytes; ++i)
    character = character << 6U | (static_cast<unsigned char>(text[position++]) & 0x3fU);
  return character;
}

// Where the character that ends at `end` starts.
inline size_t previous_start(std::string_view text, size_t end) {
  size_t start = end - 1;
  while (is_continuation(text[start])) --start;
  return start;
}

void append_character(std::string& out, char32_t character);
void append_lowercase(std::string& out, char32_t character);

size_t count_characters(std::string_view text);

bool is_ascii(std::string_view text);
bool is_whitespace(char32_t character);
bool is_control(char32_t character);      // Cc, Cf and Co
bool is_punctuation(char32_t character);  // P, and ASCII's symbols
bool is_number(char32_t character);
bool is_mark(char32_t character);
bool is_nonspacing_mark(char32_t character);

std::string_view strip_left(std::string_view text);
std::string_view strip_right(std::string_view text);

// The length in bytes of the first extended grapheme cluster of a text that is not empty.
size_t grapheme_bytes(std::string_view text);

struct NormalForm {
  bool compatibility = false;  // the K of NFKC
  bool composed = false;
};
// Unless it is null, the empty `used` gets a number for each character of the result: how many characters of `text`
// have their first part in it.
std::string to_normal_form(std::string_view text, NormalForm form, std::vector<uint32_t>* used = nullptr);

}  // namespace tightfit::text
