#include "text/byte_level.h"

#include <algorithm>
#include <array>

#include "text/unicode.h"

namespace tightfit::text {
namespace {

constexpr bool is_printable_ascii(char32_t byte) { return byte >= '!' && byte <= '~'; }

constexpr std::array<char32_t, 256> kByteCharacters = [] {
  std::array<char32_t, 256> characters{};
  char32_t spare = 0x100;
  for (char32_t byte = 0; byte < characters.size(); ++byte) {
    const bool printable = is_printable_ascii(byte) || (byte >= 0xa1 && byte != 0xad);
    characters[byte] = printable ? byte : spare++;
  }
  return characters;
}();

}  // namespace

bool spells_itself(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](unsigned char byte) { return is_printable_ascii(byte); });
}

std::string spelled_bytes(std::string_view bytes) {
  std::string spelled;
  for (const char byte : bytes) append_character(spelled, kByteCharacters[static_cast<unsigned char>(byte)]);
  return spelled;
}

}  // namespace tightfit::text
