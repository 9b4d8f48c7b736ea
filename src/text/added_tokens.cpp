#include "text/added_tokens.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "base/error.h"
#include "text/component.h"
#include "text/unicode.h"

namespace tightfit::text {

AddedToken read_added_token(const JsonFields& fields, bool special_by_default) {
  const bool special = fields.flag("special", special_by_default);
  return {.content = required_text(fields, "content"),
          .special = special,
          .normalized = fields.flag("normalized", !special),
          .single_word = fields.flag("single_word", false),
          .lstrip = fields.flag("lstrip", false),
          .rstrip = fields.flag("rstrip", false)};
}

AddedTokens::AddedTokens(std::span<const AddedToken> tokens, bool match_special, const Vocabulary& vocabulary,
                         const Normalizer& normalizer)
    : normalizer_(normalizer),
      match_special_(match_special),
      word_character_(fmt::format("[{}]", kWordCharacters), "added tokens") {
  int32_t next_id = vocabulary.count();
  for (const AddedToken& token : tokens) {
    if (token.content.empty()) continue;
    const auto [place, is_new] = index_of_.try_emplace(token.content, tokens_.size());
    if (is_new) {
      const int32_t known = vocabulary.find(token.content);
      tokens_.push_back({token, known == kNoToken ? next_id : known});
      next_id = std::max(next_id, tokens_.back().id + 1);
    } else {
      tokens_[place->second].token = token;
    }
  }

  std::deque<std::string> spellings;
  std::vector<Trie::Entry> raw;
  std::vector<Trie::Entry> normalized;
  for (size_t i = 0; i < tokens_.size(); ++i) {
    const AddedToken& token = tokens_[i].token;
    if (token.normalized) {
      normalized.push_back({spellings.emplace_back(normalizer(token.content)), static_cast<int32_t>(i)});
    } else {
      raw.push_back({token.content, static_cast<int32_t>(i)});
    }
  }
  raw_ = Trie(std::move(raw));
  normalized_ = Trie(std::move(normalized));
}

int32_t AddedTokens::find(const std::string& content) const {
  const auto place = index_of_.find(content);
  return place == index_of_.end() ? kNoToken : tokens_[place->second].id;
}

std::vector<int32_t> AddedTokens::special_ids() const {
  std::vector<int32_t> ids;
  for (const Numbered& one : tokens_) {
    if (one.token.special) ids.push_back(one.id);
  }
  std::ranges::sort(ids);
  return ids;
}

int32_t AddedTokens::largest_id() const {
  return tokens_.empty() ? kNoToken : std::ranges::max_element(tokens_, {}, &Numbered::id)->id;
}

void AddedTokens::extract(Piece text, Ids& ids, const PieceSink& emit, const PieceSink& matched) const {
  const auto normalize = [&](Piece piece) {
    Rewritten storage;
    split(normalized_, normalizer_.apply(piece, storage), ids, emit, matched);
  };
  split(raw_, text, ids, normalize, matched);
}

void AddedTokens::split(const Trie& patterns, Piece piece, Ids& ids, const PieceSink& emit,
                        const PieceSink& matched) const {
  const std::string_view text = piece.text;
  size_t done = 0;
  for (size_t position = 0; position < text.size() && !patterns.empty();) {
    while (position < text.size() && !patterns.has_key_that_starts_with(text[position])) ++position;
    const Trie::Match match = patterns.longest_prefix(text.substr(position));
    size_t begin = position;
    position += std::max<size_t>(match.bytes, 1);
    if (match.value == kNoToken) continue;
    const auto& [token, id] = tokens_[static_cast<size_t>(match.value)];
    if ((token.special && !match_special_) || (token.single_word && touches_word(text, begin, position))) continue;

    // A token may lie within the white space that the one before it has swallowed. It then swallows nothing itself.
    const bool is_swallowed = position <= done;
    if (token.lstrip && !is_swallowed)
      begin = begin > done ? done + strip_right(text.substr(done, begin - done)).size() : done;
    if (begin > done) emit(piece.part(done, begin));
    ids.push_back(id);
    done = token.rstrip ? text.size() - strip_left(text.substr(std::max(position, done))).size() : position;
    if (piece.is_traced()) matched(piece.part(begin, is_swallowed ? position : done));
  }
  if (done < text.size()) emit(piece.part(done, text.size()));
}

bool AddedTokens::touches_word(std::string_view text, size_t begin, size_t end) const {
  bool found = false;
  const auto look_at = [&](size_t start) {
    word_character_.for_each_match(text.substr(start, character_bytes(text[start])),
                                   [&](size_t, size_t) { found = true; });
  };
  if (begin > 0) look_at(previous_start(text, begin));
  if (end < text.size()) look_at(end);
  return found;
}

}  // namespace tightfit::text
