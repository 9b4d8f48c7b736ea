#include "text/locator.h"

#include <algorithm>

#include "base/error.h"
#include "text/unicode.h"

namespace tightfit::text {

void require_locatable(std::string_view text) {
  if (text.size() >= kBeforeCharacter)
    refuse("A text of {} bytes is too long to find its tokens in.\nCut it into several rows.", text.size());
}

Locator::Locator(std::string_view text, const Model& model, const RangeTrimmer& trimmer, LocatedTokens& tokens)
    : text_(text), model_(model), trimmer_(trimmer), tokens_(tokens), origins_(text.size()) {
  for (Origin byte = 0; byte < text.size(); ++byte)
    origins_[byte] = is_continuation(text[byte]) ? origins_[byte - 1] : byte;
}

void Locator::add_word(Piece word) {
  const size_t first = tokens_.ids.size();
  model_.tokenize(word.text, tokens_.ids, &tokens_.ranges);
  for (size_t i = first; i < tokens_.ids.size(); ++i) {
    TextRange& range = tokens_.ranges[i];
    // The byte tokens that spell a BPE's affixes run past the word.
    const Piece token =
        word.part(std::min<size_t>(range.start, word.text.size() - 1), std::min<size_t>(range.end, word.text.size()));
    range = range_of(token);
    if (trimmer_.trims()) {
      const int32_t id = tokens_.ids[i];
      const bool is_own_text = id == model_.unknown_id() && model_.unknown_keeps_its_text();
      const auto spaces = is_own_text ? RangeTrimmer::spaces_in(token.text) : trimmer_.spaces_of(id);
      range = trimmer_.trim(range, spaces, i == 0, text_);
    }
    tokens_.starts_word.push_back(i == first);
  }
}

void Locator::place_added_token(Piece match) {
  const bool is_first = tokens_.ranges.empty();
  tokens_.ranges.push_back(trimmer_.trim(range_of(match), RangeTrimmer::spaces_in(match.text), is_first, text_));
  tokens_.starts_word.push_back(true);
}

TextRange Locator::range_of(Piece piece) const {
  const Origin last = piece.origins[piece.text.size() - 1];
  const size_t end = (last & kBeforeCharacter) != 0 ? last & ~kBeforeCharacter : last + character_bytes(text_[last]);
  return {piece.origins[0] & ~kBeforeCharacter, static_cast<uint32_t>(end)};
}

}  // namespace tightfit::text
