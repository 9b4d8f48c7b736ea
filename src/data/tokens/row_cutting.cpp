#include "data/tokens/row_cutting.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/arithmetic.h"
#include "data/tokens/example.h"
#include "text/words.h"

namespace tightfit {
namespace {

using TokenIds = std::span<const int32_t>;

size_t room_for_texts(const RowCutter& cutter, bool pair) {
  if (cutter.options.max_length == 0) return std::numeric_limits<int32_t>::max();
  return static_cast<size_t>(cutter.options.max_length - cutter.tokenizer.special_tokens(pair));
}

// The text that every window repeats keeps at least half of the room, and whatever the other leaves.
TokenIds repeated_part(TokenIds ids, size_t other_length, size_t room) {
  return ids.first(std::min(ids.size(), std::max(room / 2, room - std::min(room, other_length))));
}

// A character map that removes the start of a text shifts every later offset, as in `tokenizers`, and with them the
// labels. So the control characters there are left out.
LocatedTokens located(const RowCutter& cutter, std::string_view text) {
  uint32_t start = 0;
  while (start < text.size() && !is_space(text[start]) &&
         (static_cast<unsigned char>(text[start]) < ' ' || text[start] == '\x7f'))
    ++start;
  LocatedTokens tokens = cutter.tokenizer.locate(text.substr(start), cutter.options);
  for (TextRange& range : tokens.ranges) range = {range.start + start, range.end + start};
  return tokens;
}

// A word's token is the first that lies in it, or in the space before it.
std::vector<int32_t> first_tokens(std::span<const TextRange> words, std::span<const TextRange> tokens) {
  std::vector<int32_t> firsts;
  firsts.reserve(words.size());
  size_t token = 0;
  uint32_t end_before = 0;
  for (const TextRange word : words) {
    while (token < tokens.size() && tokens[token].end <= end_before && tokens[token].start < word.start) ++token;
    firsts.push_back(token < tokens.size() && tokens[token].start < word.end ? static_cast<int32_t>(token) : kNoPlace);
    end_before = word.end;
  }
  return firsts;
}

// Overlapping k-mers cover a character several times, and the one that has it nearest to its middle stands for it.
std::vector<int32_t> central_tokens(std::span<const TextRange> characters, std::span<const TextRange> tokens) {
  std::vector<int32_t> central;
  central.reserve(characters.size());
  size_t token = 0;
  for (const TextRange character : characters) {
    while (token < tokens.size() && tokens[token].end <= character.start) ++token;
    const auto distance = [&](size_t index) {
      return std::abs(int64_t{tokens[index].start} + tokens[index].end - character.start - character.end);
    };
    while (token + 1 < tokens.size() && tokens[token + 1].start <= character.start &&
           distance(token + 1) < distance(token))
      ++token;
    central.push_back(token < tokens.size() && tokens[token].start <= character.start ? static_cast<int32_t>(token)
                                                                                      : kNoPlace);
  }
  return central;
}

// Makes a word of each token, or of each run of tokens between spaces and punctuation. Returns their first tokens.
std::vector<int32_t> words_of_tokens(const LocatedTokens& tokens, TagUnit unit, TaggedText& tagged) {
  std::vector<int32_t> firsts;
  std::vector<TextRange>& words = tagged.words;
  for (size_t token = 0; token < tokens.ids.size(); ++token) {
    TextRange range = without_spaces(tagged.text, tokens.ranges[token]);
    if (range.end == range.start + 1 && tagged.text[range.start] == ' ') range.start = range.end;
    const bool follows_text =
        !words.empty() && words.back().end > words.back().start && range.start >= words.back().end;
    if (unit == TagUnit::token || tokens.starts_word[token] ||
        (follows_text && is_word_boundary(tagged.text, range.start))) {
      words.push_back(range);
      firsts.push_back(static_cast<int32_t>(token));
    }
    words.back().end = std::max(words.back().end, range.end);
  }
  return firsts;
}

}  // namespace

std::vector<Window> windows_over(size_t tokens, size_t room, size_t overlap) {
  if (tokens <= room) return {{0, tokens, tokens}};
  const size_t count = (tokens - overlap + (room - overlap) - 1) / (room - overlap);
  const size_t length = (tokens + (count - 1) * overlap + count - 1) / count;
  std::vector<Window> windows;
  for (size_t number = 0; number < count; ++number) {
    const size_t start = number * (tokens - length) / (count - 1);
    if (number > 0) windows.back().owned_end = (start + windows.back().end + 1) / 2;
    windows.push_back({start, start + length, tokens});
  }
  return windows;
}

EncodedRow RowCutter::in_windows(const TextRow& row) const {
  const bool pair = row.second.has_value();
  const std::vector<int32_t> first = tokenizer.tokenize(options.prompt + std::string(row.first), options);
  const std::vector<int32_t> second = pair ? tokenizer.tokenize(*row.second, options) : std::vector<int32_t>();
  const bool cuts_first = first.size() >= second.size();
  const TokenIds longer = cuts_first ? first : second;
  const TokenIds shorter = cuts_first ? second : first;
  const size_t room = room_for_texts(*this, pair);
  const TokenIds repeated = repeated_part(shorter, longer.size(), room);
  EncodedRow encoded;
  for (const Window& window : windows_over(longer.size(), room - repeated.size(), 0)) {
    const TokenIds part = longer.subspan(window.start, window.end - window.start);
    encoded.sequences.push_back(cuts_first ? tokenizer.frame(part, repeated, pair)
                                           : tokenizer.frame(repeated, part, pair));
  }
  encoded.sequences.front().truncated = repeated.size() < shorter.size();
  return encoded;
}

EncodedRow RowCutter::with_choices(const RowChunk& chunk, size_t row) const {
  EncodedRow encoded;
  for (const StringList& column : chunk.choices)
    encoded.sequences.push_back(column[row].empty() ? Encoding{}
                                                    : tokenizer.encode({chunk.first[row], column[row]}, options));
  return encoded;
}

EncodedRow RowCutter::tagged(const TextRow& row, TagUnit unit, const TaggedText* listed) const {
  const bool pair = row.second.has_value();
  EncodedRow encoded{.tagged = {std::string(row.second.value_or(row.first)), {}, listed != nullptr}};
  TaggedText& text = encoded.tagged;
  const LocatedTokens tokens = located(*this, text.text);
  if (listed != nullptr || unit == TagUnit::spaced) {
    text.words = listed != nullptr ? listed->words : spaced_words(text.text);
    encoded.places = first_tokens(text.words, tokens.ranges);
  } else if (unit == TagUnit::character) {
    text.words = characters_of(text.text);
    encoded.places = central_tokens(text.words, tokens.ranges);
  } else {
    encoded.places = words_of_tokens(tokens, unit, text);
  }

  const std::vector<int32_t> context = pair ? tokenizer.tokenize(row.first, options) : std::vector<int32_t>();
  const TokenIds repeated = repeated_part(context, tokens.ids.size(), room_for_texts(*this, pair));
  const size_t room = room_for_texts(*this, pair) - repeated.size();
  std::vector<Window> windows = windows_over(tokens.ids.size(), room, room / 4);
  const bool is_cut = options.truncate != Truncate::windows && windows.size() > 1;
  if (is_cut) {
    const size_t start = options.truncate == Truncate::tail ? tokens.ids.size() - room : 0;
    windows = {{start, start + room, start + room}};
  }

  auto place = encoded.places.begin();
  size_t offset = tokenizer.start_of_last_text(repeated.size(), pair);
  for (const Window& window : windows) {
    const TokenIds part = TokenIds(tokens.ids).subspan(window.start, window.end - window.start);
    encoded.sequences.push_back(pair ? tokenizer.frame(repeated, part, true) : tokenizer.frame(part, {}, false));
    for (; place != encoded.places.end() && std::cmp_less(*place, window.owned_end); ++place)
      *place = std::cmp_less(*place, window.start) ? kNoPlace : static_cast<int32_t>(offset + *place - window.start);
    offset += encoded.sequences.back().ids.size();
  }
  std::fill(place, encoded.places.end(), kNoPlace);
  encoded.sequences.front().truncated = is_cut || repeated.size() < context.size();
  return encoded;
}

}  // namespace tightfit
