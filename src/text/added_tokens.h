#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "text/model.h"
#include "text/normalizer.h"
#include "text/pattern.h"
#include "text/piece.h"
#include "text/trie.h"

namespace tightfit::text {

struct AddedToken {
  std::string content;
  bool special = false;
  bool normalized = false;   // is looked for in the normalised text, and not in the raw one
  bool single_word = false;  // does not match inside a word
  bool lstrip = false;       // swallows the white space before it
  bool rstrip = false;
};

AddedToken read_added_token(const JsonFields& fields, bool special_by_default = false);

// Tokens that are found in a text before the model sees it, such as [MASK].
class AddedTokens {
 public:
  // A token that the vocabulary lacks takes the next free id, and a repeated one takes the later flags.
  // With `match_special` off, a special token in a text is ordinary text.
  AddedTokens(std::span<const AddedToken> tokens, bool match_special, const Vocabulary& vocabulary,
              const Normalizer& normalizer);

  int32_t find(const std::string& content) const;
  int32_t largest_id() const;
  // Sorted.
  std::vector<int32_t> special_ids() const;

  // In the order of the text, appends the added tokens to `ids` and passes the normalised rest to `emit`.
  // If the text is traced, `matched` gets each token's own text just after its id is appended.
  void extract(Piece text, Ids& ids, const PieceSink& emit, const PieceSink& matched = {}) const;

 private:
  struct Numbered {
    AddedToken token;
    int32_t id;
  };

  void split(const Trie& patterns, Piece piece, Ids& ids, const PieceSink& emit, const PieceSink& matched) const;
  bool touches_word(std::string_view text, size_t begin, size_t end) const;

  const Normalizer& normalizer_;
  bool match_special_;
  Pattern word_character_;
  std::vector<Numbered> tokens_;
  std::map<std::string, size_t> index_of_;
  Trie raw_;  // to indices of `tokens_`
  Trie normalized_;
};

}  // namespace tightfit::text
