// The BPE model: turns the characters of a word into tokens, and merges those.
#include <algorithm>
#include <utility>

#include "base/error.h"
#include "text/component.h"
#include "text/merges.h"
#include "text/model.h"
#include "text/unicode.h"

namespace tightfit::text {
namespace {

class Bpe final : public Model {
 public:
  Bpe(const JsonFields& config, const Vocabulary& vocabulary, const StringList& merges)
      : vocabulary_(vocabulary),
        merges_(merges.size() / 2),
        prefix_(config.text("continuing_subword_prefix", "")),
        suffix_(config.text("end_of_word_suffix", "")),
        fuse_unknown_(config.flag("fuse_unk", false)),
        byte_fallback_(config.flag("byte_fallback", false)),
        ignore_merges_(config.flag("ignore_merges", false)) {
    if (config.number("dropout", 0) != 0) refuse_unsupported(config.place(), "dropout", "BPE without dropout");
    const auto id_of = [&](std::string_view token) {
      const int32_t id = vocabulary.find(token);
      if (id == kNoToken)
        refuse_damaged(config.place(), fmt::format("{:?} is used, but is not in the vocabulary", token));
      return id;
    };
    if (config.has("unk_token")) unknown_ = id_of(config.text("unk_token", ""));
    for (size_t i = 0; i < merges.size(); i += 2) {
      const std::string_view right = merges[i + 1];
      const std::string joined = std::string(merges[i]).append(right.substr(std::min(prefix_.size(), right.size())));
      merges_.add(id_of(merges[i]), id_of(right), id_of(joined));
    }
  }

  int32_t unknown_id() const override { return unknown_; }

  void tokenize(std::string_view word, Ids& ids, Ranges* ranges) const override {
    if (const int32_t whole = ignore_merges_ ? vocabulary_.find(word) : kNoToken; whole != kNoToken) {
      ids.push_back(whole);
      if (ranges != nullptr) ranges->push_back(range_between(0, word.size()));
      return;
    }
    const size_t first = ids.size();
    if (ranges == nullptr) {
      append_characters(word, ids, [](size_t) {});
    } else {
      // As in `tokenizers`, each token starts where the last one ended, even if a character between them was dropped.
      size_t end = 0;
      append_characters(word, ids, [&](size_t bytes) {
        for (; ranges->size() < ids.size(); end += bytes) ranges->push_back(range_between(end, end + bytes));
      });
    }
    const std::span<int32_t> tokens = std::span(ids).subspan(first);
    if (tokens.size() > Merges::kMostTokens) {
      refuse("A word of {} bytes is too long to tokenize.\nCut the text into several rows.", word.size());
    }
    ids.resize(first + merges_.apply(tokens, ranges == nullptr ? nullptr : ranges->data() + first));
    if (ranges != nullptr) ranges->resize(ids.size());
  }

 private:
  // Calls `measure(bytes)` after appending tokens that each stand for so many bytes.
  template <class Measure>
  void append_characters(std::string_view word, Ids& ids, Measure measure) const {
    std::string decorated;
    // An unknown is held back to be fused. As in `tokenizers`, byte tokens overtake it.
    size_t unknown_bytes = 0;
    const auto release_unknown = [&] {
      if (unknown_bytes == 0) return;
      ids.push_back(unknown_);
      measure(std::exchange(unknown_bytes, 0));
    };
    for (size_t start = 0, end = 0; start < word.size(); start = end) {
      end = start + character_bytes(word[start]);
      std::string_view character = word.substr(start, end - start);
      if (!prefix_.empty() || !suffix_.empty()) {
        decorated.assign(start > 0 ? prefix_ : "").append(character).append(end == word.size() ? suffix_ : "");
        character = decorated;
      }
      if (const int32_t id = vocabulary_.find(character); id != kNoToken) {
        release_unknown();
        ids.push_back(id);
        measure(end - start);
      } else if (byte_fallback_ && vocabulary_.append_bytes(character, ids)) {
        measure(1);
      } else if (unknown_ != kNoToken) {
        if (!fuse_unknown_) release_unknown();
        unknown_bytes += end - start;
      }
    }
    release_unknown();
  }

  const Vocabulary& vocabulary_;
  Merges merges_;
  std::string prefix_;
  std::string suffix_;
  bool fuse_unknown_;
  bool byte_fallback_;
  bool ignore_merges_;
  int32_t unknown_ = kNoToken;
};

}  // namespace

std::unique_ptr<Model> make_bpe(const JsonFields& config, const Vocabulary& vocabulary, const StringList& merges) {
  return std::make_unique<Bpe>(config, vocabulary, merges);
}

}  // namespace tightfit::text
