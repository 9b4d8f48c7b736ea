// Holds a text that is cut into the pieces that get a tag each. The code calls those words, whatever they are.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "text/tokenizer.h"

namespace tightfit {

// Says how a text is cut, unless it is given as a list of words.
enum class TagUnit : uint8_t {
  word,    // at spaces and punctuation
  spaced,  // at spaces alone
  token,
  character
};

inline constexpr std::array<std::string_view, 4> kTagUnitNames = {"word", "spaced", "token", "character"};

inline std::string_view name_of(TagUnit unit) { return kTagUnitNames.at(static_cast<size_t>(unit)); }
std::optional<TagUnit> tag_unit_named(std::string_view name);

struct TaggedText {
  std::string text;
  std::vector<TextRange> words;
  bool is_listed = false;  // the user gave a list, which is joined with spaces, and a place is then a word's number
};

// Returns nothing unless the cell is a list with strings in it, or an empty list.
std::optional<TaggedText> listed_words(std::string_view cell);

std::vector<TextRange> spaced_words(std::string_view text);
std::vector<TextRange> characters_of(std::string_view text);

// Drops the white space at both ends, unless there is nothing else.
TextRange without_spaces(std::string_view text, TextRange range);

// Converts between bytes and characters, in time that grows with the distance from the place that was asked before.
class CharacterCursor {
 public:
  explicit CharacterCursor(std::string_view text) : text_(text) {}

  size_t character_at(size_t byte);
  // Returns nothing past the end of the text.
  std::optional<size_t> byte_at(size_t character);

 private:
  void forward();
  void back();

  std::string_view text_;
  size_t byte_ = 0;
  size_t character_ = 0;
};

}  // namespace tightfit
