// WordPiece: the longest token that fits, again and again. A word that cannot be finished is one unknown token.
#include <algorithm>

#include "base/error.h"
#include "text/component.h"
#include "text/model.h"
#include "text/unicode.h"

namespace tightfit::text {
namespace {

class WordPiece final : public Model {
 public:
  WordPiece(const JsonFields& config, const Vocabulary& vocabulary)
      : trie_(vocabulary.trie()),
        inside_word_(trie_.descend(config.text("continuing_subword_prefix", "##"))),
        max_characters_(config.integer("max_input_chars_per_word", 100)) {
    const std::string unknown = config.text("unk_token", "[UNK]");
    unknown_ = vocabulary.find(unknown);
    if (unknown_ == kNoToken) {
      refuse_damaged(config.place(), fmt::format("the unknown token {:?} is not in the vocabulary", unknown));
    }
  }

  int32_t unknown_id() const override { return unknown_; }

  void tokenize(std::string_view word, Ids& ids, Ranges* ranges) const override {
    const size_t before = ids.size();
    size_t done = 0;
    if (std::ssize(word) - std::ranges::count_if(word, is_continuation) <= max_characters_) {
      for (Trie::Node from = Trie::kRoot; done < word.size(); from = inside_word_) {
        const Trie::Match match = trie_.longest_prefix(word.substr(done), from);
        if (match.value == kNoToken) break;
        ids.push_back(match.value);
        if (ranges != nullptr) ranges->push_back(range_between(done, done + match.bytes));
        done += match.bytes;
      }
    }
    if (done == word.size()) return;
    ids.resize(before);
    ids.push_back(unknown_);
    if (ranges != nullptr) {
      ranges->resize(before);
      ranges->push_back(range_between(0, word.size()));
    }
  }

 private:
  const Trie& trie_;
  Trie::Node inside_word_;
  int64_t max_characters_;
  int32_t unknown_ = kNoToken;
};

}  // namespace

std::unique_ptr<Model> make_wordpiece(const JsonFields& config, const Vocabulary& vocabulary) {
  return std::make_unique<WordPiece>(config, vocabulary);
}

}  // namespace tightfit::text
