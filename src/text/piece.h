// Text on its way through the pipeline. For `locate`, each of its bytes also knows where in the row it came from.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tightfit::text {

// The byte of the row at which a character starts.
using Origin = uint32_t;
// With this bit, an origin is the empty place before that character.
inline constexpr Origin kBeforeCharacter = Origin{1} << 31U;

// A stretch of text. Only a normalizer is ever given an empty one.
struct Piece {
  std::string_view text;
  bool starts_row = false;
  const Origin* origins = nullptr;  // one for each byte, or null when nobody asks

  bool is_traced() const { return origins != nullptr; }
  Piece part(size_t begin, size_t end) const {
    return {text.substr(begin, end - begin), starts_row && begin == 0, is_traced() ? origins + begin : nullptr};
  }
};

// A piece is valid only during the call.
using PieceSink = std::function<void(Piece)>;

// What a step writes in the place of a piece. It has origins only if that piece has.
struct Rewritten {
  std::string text;
  std::vector<Origin> origins;

  void reserve(Piece source, size_t bytes) {
    text.reserve(bytes);
    if (source.is_traced()) origins.reserve(bytes);
  }
  void append(Piece source) {
    text += source.text;
    if (source.is_traced()) origins.insert(origins.end(), source.origins, source.origins + source.text.size());
  }
  // The text that has no origins yet came from this byte of `source`.
  void trace_to(Piece source, size_t byte) {
    if (source.is_traced()) origins.resize(text.size(), source.origins[byte]);
  }
  Piece in_place_of(Piece source) const {
    return {text, source.starts_row, origins.empty() ? nullptr : origins.data()};
  }
};

// The prefix comes from the first character. An empty piece stays empty.
Rewritten with_prefix(std::string_view prefix, Piece piece);

// How many characters of a text each character of its rewriting uses up.
using CharactersUsed = std::vector<uint32_t>;

// Gives each character of `text` the origin of the first one that it uses up, or of the last that was used before it.
// So, as in `tokenizers`, origins stay in order when characters change places.
Rewritten traced_in_order(std::string text, std::span<const uint32_t> used, Piece source);

}  // namespace tightfit::text
