#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "text/piece.h"

namespace tightfit::text {

// SentencePiece's "Precompiled" normalizer: a double-array trie from text to its replacement. It is close to NFKC,
// and not the same.
class Charsmap {
 public:
  explicit Charsmap(const JsonFields& config);

  // Fills `used` unless it is null.
  std::string operator()(std::string_view text, CharactersUsed* used) const;

 private:
  std::optional<std::string_view> replacement(std::string_view chunk) const;

  std::vector<uint32_t> units_;
  std::string replacements_;  // each ends in a zero byte
};

// The normalizer of a tokenizer.json for the map in a SentencePiece model.
Json precompiled_normalizer(std::string_view charsmap);

}  // namespace tightfit::text
