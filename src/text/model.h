// The last stage of the pipeline, which turns one word into tokens.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "text/text_range.h"
#include "text/tokenizer_file.h"
#include "text/trie.h"

namespace tightfit::text {

using Ids = std::vector<int32_t>;
using Ranges = std::vector<TextRange>;

inline TextRange range_between(size_t start, size_t end) {
  return {static_cast<uint32_t>(start), static_cast<uint32_t>(end)};
}

class Vocabulary {
 public:
  explicit Vocabulary(const ModelTables& tables);

  const Trie& trie() const { return trie_; }
  int32_t find(std::string_view token) const { return trie_.find(token); }
  int32_t count() const { return count_; }
  int32_t largest_id() const { return largest_id_; }
  // Spells `text` with tokens such as <0x0A>. Appends nothing and gives false when one is missing.
  bool append_bytes(std::string_view text, Ids& ids) const;

 private:
  Trie trie_;
  int32_t count_;
  int32_t largest_id_;
  std::array<int32_t, 256> byte_ids_{};
};

class Model {
 public:
  Model() = default;
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  // Appends the tokens of a word that is not empty. Safe from several threads. Unless `ranges` is null it is as long as
  // `ids`, and gets the bytes of the word that `tokenizers` gives each token, of which there is at least one.
  virtual void tokenize(std::string_view word, Ids& ids, Ranges* ranges) const = 0;
  // kNoToken if it has none.
  virtual int32_t unknown_id() const = 0;
  // Whether `tokenizers` spells an unknown token as the text that it stands for.
  virtual bool unknown_keeps_its_text() const { return false; }
};

// A model keeps a reference to the vocabulary, and none to the tables.
std::unique_ptr<Model> make_model(const JsonFields& config, const Vocabulary& vocabulary, const ModelTables& tables);
std::unique_ptr<Model> make_wordpiece(const JsonFields& config, const Vocabulary& vocabulary);
std::unique_ptr<Model> make_bpe(const JsonFields& config, const Vocabulary& vocabulary, const StringList& merges);
std::unique_ptr<Model> make_unigram(const JsonFields& config, const Vocabulary& vocabulary, std::vector<double> scores);

}  // namespace tightfit::text
