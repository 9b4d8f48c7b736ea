#include "data/cells/tagged_text.h"

#include <algorithm>

#include "data/cells/label_cells.h"
#include "data/cells/literal.h"
#include "text/unicode.h"

namespace tightfit {

std::optional<TagUnit> tag_unit_named(std::string_view name) {
  const auto* const found = std::ranges::find(kTagUnitNames, name);
  if (found == kTagUnitNames.end()) return std::nullopt;
  return static_cast<TagUnit>(found - kTagUnitNames.begin());
}

std::optional<TaggedText> listed_words(std::string_view cell) {
  // A text such as "[see below]" is no list.
  const std::string_view inside = trimmed(cell.substr(std::min(cell.find('['), cell.size() - 1) + 1));
  if (inside != "]" && cell.find_first_of("'\"") == std::string_view::npos) return std::nullopt;
  const std::optional<Json> literal = literal_in(cell);
  const auto* items = literal ? literal->get_if<Json::Array>() : nullptr;
  if (items == nullptr) return std::nullopt;
  TaggedText listed{.is_listed = true};
  listed.words.reserve(items->size());
  for (const Json& item : *items) {
    if (item.get_if<Json::Array>() != nullptr || item.get_if<Json::Object>() != nullptr) return std::nullopt;
    if (!listed.words.empty()) listed.text += ' ';
    const auto start = static_cast<uint32_t>(listed.text.size());
    // pandas reads the word "null" as a missing value.
    const auto* word = item.get_if<std::string>();
    listed.text += word != nullptr ? *word : item.dump();
    listed.words.push_back({start, static_cast<uint32_t>(listed.text.size())});
  }
  return listed;
}

std::vector<TextRange> spaced_words(std::string_view text) {
  std::vector<TextRange> words;
  for (uint32_t at = 0; at < text.size(); ++at) {
    if (is_space(text[at])) continue;
    if (words.empty() || words.back().end < at) words.push_back({at, at});
    ++words.back().end;
  }
  return words;
}

std::vector<TextRange> characters_of(std::string_view text) {
  std::vector<TextRange> characters;
  characters.reserve(text.size());
  for (uint32_t at = 0; at < text.size(); ++at) {
    if (!text::is_continuation(text[at])) characters.push_back({at, at});
    ++characters.back().end;
  }
  return characters;
}

TextRange without_spaces(std::string_view text, TextRange range) {
  const std::string_view inner = trimmed(text.substr(range.start, range.end - range.start));
  if (inner.empty()) return range;
  const auto start = static_cast<uint32_t>(inner.data() - text.data());
  return {start, start + static_cast<uint32_t>(inner.size())};
}

size_t CharacterCursor::character_at(size_t byte) {
  while (byte_ > byte) back();
  while (byte_ < byte) forward();
  return character_;
}

std::optional<size_t> CharacterCursor::byte_at(size_t character) {
  while (character_ > character) back();
  while (character_ < character && byte_ < text_.size()) forward();
  return character_ == character ? std::optional(byte_) : std::nullopt;
}

void CharacterCursor::forward() {
  for (++byte_; byte_ < text_.size() && text::is_continuation(text_[byte_]);) ++byte_;
  ++character_;
}

void CharacterCursor::back() {
  for (--byte_; text::is_continuation(text_[byte_]);) --byte_;
  --character_;
}

}  // namespace tightfit
