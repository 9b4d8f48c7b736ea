#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "text/text_range.h"

namespace tightfit {

// Which part of an overlong text is kept. Under `windows` the caller cuts the text, and `encode` keeps the head.
enum class Truncate : uint8_t { head, tail, both, windows };

struct EncodeOptions {
  int64_t max_length = 0;  // special tokens included; 0 is no limit
  Truncate truncate = Truncate::head;
  int64_t kmer = 0;        // above 0, words are first cut into overlapping runs of so many letters
  bool lowercase = false;  // before the tokenizer sees the text
  std::string prompt;      // goes before a row's first text
};

// Valid UTF-8.
struct TextRow {
  std::string_view first;
  std::optional<std::string_view> second;
};

struct Encoding {
  std::vector<int32_t> ids;
  int32_t second_segment = 0;  // where token type 1 starts; `ids.size()` when every token has type 0
  bool truncated = false;
};

// The three lists have one entry for each token.
struct LocatedTokens {
  std::vector<int32_t> ids;
  std::vector<TextRange> ranges;  // in the original text, on character boundaries; they may be empty, or overlap
  std::vector<bool> starts_word;  // whether Transformers' `word_ids()` changes at the token
};

// The pipeline of a `tokenizer.json`, a SentencePiece model or vocabulary files, giving AutoTokenizer's ids.
class Tokenizer {
 public:
  // `folder` holds one of those, and maybe `tokenizer_config.json` and the model's `config.json`.
  explicit Tokenizer(const Path& folder);
  Tokenizer(const Tokenizer&) = delete;
  Tokenizer& operator=(const Tokenizer&) = delete;
  ~Tokenizer();

  Encoding encode(const TextRow& row, const EncodeOptions& options) const;

  // All of a text's tokens, in rows of about equal length that each have their special tokens. A text without tokens
  // gives no row. `max_length` leaves room beside the special tokens.
  std::vector<Encoding> encode_in_windows(std::string_view text, int64_t max_length, int64_t kmer = 0) const;

  // All of a text's tokens, without special tokens around them. Of the options only `kmer` and `lowercase` count.
  std::vector<int32_t> tokenize(std::string_view text, const EncodeOptions& options) const;
  // The same tokens, with AutoTokenizer's offsets in bytes. Of the options only `kmer` counts: a token then has the
  // range of the whole k-mer that it is in, and the words are the k-mers.
  LocatedTokens locate(std::string_view text, const EncodeOptions& options) const;
  // Adds the special tokens to one text, or to a pair.
  Encoding frame(std::span<const int32_t> first, std::span<const int32_t> second, bool pair) const;
  // The index, in such a row, of the first token of its only or second text.
  size_t start_of_last_text(size_t first_length, bool pair) const;

  // One more than the largest id.
  int64_t vocabulary_size() const;
  // The id that stands for text which the vocabulary cannot spell, if there is one.
  std::optional<int32_t> unknown_id() const;
  // The id of the token that has a role, such as "mask_token".
  std::optional<int32_t> id_of_role(std::string_view role) const;
  // Sorted.
  std::vector<int32_t> special_ids() const;
  // How many special tokens frame one text, or a pair.
  int64_t special_tokens(bool pair) const;

 private:
  struct Pipeline;
  std::unique_ptr<const Pipeline> pipeline_;
};

// The file that a Tokenizer reads: `tokenizer.json` if it is there, else a SentencePiece model, else a vocabulary.
std::optional<Path> tokenizer_file_of(const Path& folder);
// That file's name for a run's header, with the one that was passed over.
std::string describe_tokenizer(const Path& folder);

// Copies a tokenizer's files so that AutoTokenizer, and this class, read the same pipeline from `destination`,
// whatever model lies there.
void export_tokenizer(const Path& source, const Path& destination);

}  // namespace tightfit
