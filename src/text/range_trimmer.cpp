#include "text/range_trimmer.h"

#include <algorithm>

#include "text/component.h"
#include "text/unicode.h"

namespace tightfit::text {
namespace {

bool is_spelled_space(std::string_view spelling, size_t start) {
  const char32_t character = next_character(spelling, start);
  return character == U'Ġ' || is_whitespace(character);
}

// As in `tokenizers`, an end stays where it is when fewer characters than that come before it.
uint32_t moved_back(uint32_t end, uint32_t characters, std::string_view text) {
  size_t position = end;
  for (; characters > 0; --characters) {
    if (position == 0) return end;
    position = previous_start(text, position);
  }
  return static_cast<uint32_t>(position);
}

}  // namespace

RangeTrimmer::RangeTrimmer(const JsonFields& pipeline, const Vocabulary& vocabulary) : vocabulary_(vocabulary) {
  for (const JsonFields& config : steps_at(pipeline, "post_processor", "processors")) {
    const std::string type = config.text("type", "");
    if ((type == "ByteLevel" || type == "RobertaProcessing") && config.flag("trim_offsets", false))
      spares_prefix_.push_back(config.flag("add_prefix_space", true));
  }
}

RangeTrimmer::Spaces RangeTrimmer::spaces_in(std::string_view spelling) {
  Spaces spaces;
  for (size_t start = 0; start < spelling.size() && is_spelled_space(spelling, start); ++spaces.leading)
    start += character_bytes(spelling[start]);
  for (size_t end = spelling.size(); end > 0; ++spaces.trailing) {
    end = previous_start(spelling, end);
    if (!is_spelled_space(spelling, end)) break;
  }
  return spaces;
}

RangeTrimmer::Spaces RangeTrimmer::spaces_of(int32_t id) const {
  std::call_once(counted_, [&] {
    vocabulary_.trie().for_each_entry([&](Trie::Entry token) {
      const Spaces spaces = spaces_in(token.key);
      if (spaces.leading > 0 || spaces.trailing > 0) spaces_by_id_[token.value] = spaces;
    });
  });
  const auto found = spaces_by_id_.find(id);
  return found == spaces_by_id_.end() ? Spaces{} : found->second;
}

TextRange RangeTrimmer::trim(TextRange range, Spaces spaces, bool is_first_token, std::string_view text) const {
  for (const bool spares_prefix : spares_prefix_) {
    const bool is_prefix = spares_prefix && spaces.leading == 1 && (is_first_token || range.start == 0);
    for (uint32_t i = 0; !is_prefix && i < spaces.leading && range.start < range.end; ++i)
      range.start += static_cast<uint32_t>(character_bytes(text[range.start]));
    range.end = std::max(range.start, moved_back(range.end, spaces.trailing, text));
  }
  return range;
}

}  // namespace tightfit::text
