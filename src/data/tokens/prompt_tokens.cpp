#include "data/tokens/prompt_tokens.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "text/unicode.h"

namespace tightfit {
namespace {

TextRange without_white_space(std::string_view whole, TextRange range) {
  const std::string_view rest = text::strip_left(whole.substr(range.start, range.end - range.start));
  const auto start = static_cast<uint32_t>(range.end - rest.size());
  return {start, static_cast<uint32_t>(start + text::strip_right(rest).size())};
}

// Tokenises each stretch between two of the sorted `breaks` by itself, so that no token spans one.
LocatedTokens locate_between(std::string_view whole, std::span<const uint32_t> breaks, const Tokenizer& tokenizer,
                             int64_t kmer) {
  if (breaks.empty()) return tokenizer.locate(whole, {.kmer = kmer});
  LocatedTokens all;
  for (size_t number = 0; number <= breaks.size(); ++number) {
    const uint32_t start = number == 0 ? 0 : breaks[number - 1];
    const size_t end = number == breaks.size() ? whole.size() : breaks[number];
    const LocatedTokens part = tokenizer.locate(whole.substr(start, end - start), {.kmer = kmer});
    all.ids.insert(all.ids.end(), part.ids.begin(), part.ids.end());
    for (const TextRange range : part.ranges) all.ranges.push_back({start + range.start, start + range.end});
  }
  return all;
}

// A marker may swallow the white space beside it, which does not make it a part of a field.
bool touches_a_field(const Prompt& prompt, TextRange token) {
  const TextRange core = without_white_space(prompt.text, token);
  return std::ranges::any_of(prompt.fields, [&](TextRange field) {
    return std::max(core.start, field.start) < std::min(core.end, field.end);
  });
}

// Returns the template's own tokens that look like special ones, since some are not called so, such as Qwen3's <think>.
std::set<int32_t> markers_of(const Prompt& prompt, const LocatedTokens& tokens) {
  std::set<int32_t> markers;
  for (size_t token = 0; token < tokens.ids.size(); ++token) {
    const TextRange core = without_white_space(prompt.text, tokens.ranges[token]);
    if (core.end - core.start < 3) continue;
    const char first = prompt.text[core.start];
    const char last = prompt.text[core.end - 1];
    if (((first == '<' && last == '>') || (first == '[' && last == ']')) && !touches_a_field(prompt, core))
      markers.insert(tokens.ids[token]);
  }
  return markers;
}

// A marker in a field is broken after its first character, and both parts are then ordinary text. Merely hiding it from
// the search for added tokens would not do, since a unigram model has "</s>" among its pieces too.
LocatedTokens locate_as_text(const Prompt& prompt, const Tokenizer& tokenizer, std::span<const int32_t> special_ids,
                             int64_t kmer) {
  std::vector<uint32_t> breaks;
  LocatedTokens tokens = locate_between(prompt.text, breaks, tokenizer, kmer);
  const std::set<int32_t> markers = markers_of(prompt, tokens);
  const auto is_marker = [&](int32_t id) {
    return (markers.contains(id) || std::ranges::binary_search(special_ids, id)) && id != tokenizer.unknown_id();
  };
  for (;;) {
    const size_t earlier = breaks.size();
    size_t kept = 0;
    for (size_t token = 0; token < tokens.ids.size(); ++token) {
      if (is_marker(tokens.ids[token]) && touches_a_field(prompt, tokens.ranges[token])) {
        const TextRange core = without_white_space(prompt.text, tokens.ranges[token]);
        // A marker of one character has no other spelling, and is only left out.
        if (const size_t at = core.start + text::character_bytes(prompt.text[core.start]); at < core.end)
          breaks.push_back(static_cast<uint32_t>(at));
        continue;
      }
      tokens.ids[kept] = tokens.ids[token];
      tokens.ranges[kept++] = tokens.ranges[token];
    }
    tokens.ids.resize(kept);
    tokens.ranges.resize(kept);
    if (breaks.size() == earlier) return tokens;
    std::ranges::sort(breaks);
    tokens = locate_between(prompt.text, breaks, tokenizer, kmer);
  }
}

}  // namespace

Prompt::Prompt(std::string_view filled, std::span<const TextRange> places, const std::optional<ChatFrame>& chat,
               std::string_view prefix)
    : text(chat ? chat->before : ""), fields(places.begin(), places.end()) {
  TextRange message = {0, static_cast<uint32_t>(filled.size())};
  if (fields.empty()) fields.push_back(message);
  if (chat && chat->trims) message = without_white_space(filled, message);
  text += prefix;
  const auto moved = [&](uint32_t at) {
    return static_cast<uint32_t>(text.size() + std::clamp(at, message.start, message.end) - message.start);
  };
  for (TextRange& field : fields) field = {moved(field.start), moved(field.end)};
  text += filled.substr(message.start, message.end - message.start);
  if (chat) text += chat->after;
}

PromptTokens::PromptTokens(const Prompt& prompt, const Tokenizer& tokenizer, std::span<const int32_t> special_ids,
                           int64_t kmer) {
  LocatedTokens tokens = locate_as_text(prompt, tokenizer, special_ids, kmer);
  ids_ = std::move(tokens.ids);
  const std::vector<TextRange>& ranges = tokens.ranges;
  uint32_t token = 0;
  for (const TextRange field : prompt.fields) {
    // Many tokenizers take the space before a word as a part of it.
    const uint32_t start = field.start - (field.start > 0 && prompt.text[field.start - 1] == ' ' ? 1 : 0);
    while (token < ranges.size() &&
           (ranges[token].start < start || (ranges[token].end <= field.start && ranges[token].start < field.start)))
      ++token;
    const uint32_t first = token;
    while (token < ranges.size() && ranges[token].end <= field.end &&
           (ranges[token].start < field.end || field.end == prompt.text.size()))
      ++token;
    fields_.push_back({first, token});
  }
}

std::vector<size_t> PromptTokens::lengths() const {
  std::vector<size_t> lengths(fields_.size());
  std::ranges::transform(fields_, lengths.begin(), [](TextRange field) { return field.end - field.start; });
  return lengths;
}

size_t PromptTokens::own_length() const {
  size_t length = ids_.size();
  for (const TextRange field : fields_) length -= field.end - field.start;
  return length;
}

std::vector<int32_t> PromptTokens::ids(std::span<const Kept> kept) const {
  std::vector<int32_t> ids;
  const auto take = [&](size_t start, size_t count) {
    std::ranges::copy(std::span(ids_).subspan(start, count), std::back_inserter(ids));
  };
  size_t done = 0;
  for (size_t number = 0; number < fields_.size(); ++number) {
    const auto [start, end] = fields_[number];
    take(done, start - done);
    take(start + kept[number].start, kept[number].head);
    take(end - kept[number].tail, kept[number].tail);
    done = end;
  }
  take(done, ids_.size() - done);
  return ids;
}

}  // namespace tightfit
