#include "text/words.h"

#include <algorithm>
#include <array>

#include "text/unicode.h"

namespace tightfit {
namespace {

struct ScriptBlock {
  char32_t first, last;
};

// In ascending order.
constexpr auto kScriptsWithoutSpaces = std::to_array<ScriptBlock>({
    {0x0e00, 0x109f},    // Thai, Lao, Tibetan and Myanmar
    {0x1780, 0x17ff},    // Khmer
    {0x1950, 0x19ff},    // Tai Le, New Tai Lue and Khmer's symbols
    {0x1a20, 0x1aaf},    // Tai Tham
    {0x1b00, 0x1b7f},    // Balinese
    {0x2e80, 0x2fdf},    // Han radicals
    {0x3005, 0x3007},    // Han's iteration mark, closing mark and zero
    {0x3021, 0x312f},    // Han numerals, kana and Bopomofo
    {0x31a0, 0x31ff},    // more Bopomofo and kana
    {0x3400, 0x4dbf},    // Han
    {0x4e00, 0xa4cf},    // Han and Yi
    {0xa980, 0xa9ff},    // Javanese and Myanmar
    {0xaa60, 0xaadf},    // Myanmar and Tai Viet
    {0xf900, 0xfaff},    // Han
    {0xff66, 0xff9f},    // half-width kana
    {0x1aff0, 0x1b16f},  // historic and small kana
    {0x20000, 0x3ffff},  // Han
});

bool stands_apart(std::string_view row, size_t start) {
  const char32_t character = text::next_character(row, start);
  if (text::is_whitespace(character) || text::is_punctuation(character)) return true;
  const auto* block = std::ranges::lower_bound(kScriptsWithoutSpaces, character, {}, &ScriptBlock::last);
  return block != kScriptsWithoutSpaces.end() && block->first <= character;
}

}  // namespace

bool is_word_boundary(std::string_view text, size_t byte) {
  const bool is_inside = byte < text.size();
  if (byte > text.size() || (is_inside && text::is_continuation(text[byte]))) return false;
  return (is_inside && stands_apart(text, byte)) || (byte > 0 && stands_apart(text, text::previous_start(text, byte)));
}

}  // namespace tightfit
