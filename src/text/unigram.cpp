// Unigram: the cut of a word whose tokens have the highest total score, found by Viterbi's algorithm.
#include <algorithm>
#include <utility>

#include "base/error.h"
#include "text/component.h"
#include "text/model.h"
#include "text/unicode.h"

namespace tightfit::text {
namespace {

// How far an unknown character scores below the rarest token, as in SentencePiece.
constexpr double kUnknownPenalty = 10;

class Unigram final : public Model {
 public:
  Unigram(const JsonFields& config, const Vocabulary& vocabulary, std::vector<double> scores)
      : vocabulary_(vocabulary), scores_(std::move(scores)), byte_fallback_(config.flag("byte_fallback", false)) {
    if (std::ssize(scores_) != vocabulary.count() || vocabulary.largest_id() >= vocabulary.count()) {
      refuse_damaged(config.place(), "a Unigram vocabulary must be a list of tokens and scores");
    }
    const int64_t unknown = config.integer("unk_id", kNoToken);
    if (unknown < 0 || unknown >= vocabulary.count()) {
      refuse_damaged(config.place(), "\"unk_id\" must name a token of the vocabulary");
    }
    unknown_ = static_cast<int32_t>(unknown);
    unknown_score_ = std::ranges::min(scores_) - kUnknownPenalty;
  }

  int32_t unknown_id() const override { return unknown_; }
  bool unknown_keeps_its_text() const override { return true; }

  void tokenize(std::string_view word, Ids& ids, Ranges* ranges) const override {
    const std::vector<Ending> best = best_endings(word);
    const auto first = std::ssize(ids);
    for (size_t end = word.size(); end > 0;) {
      size_t start = end - best[end].bytes;
      if (best[end].id == unknown_) {
        while (start > 0 && best[start].id == unknown_) start -= best[start].bytes;
        const auto run = std::ssize(ids);
        append_unknown(word.substr(start, end - start), ids);
        std::reverse(ids.begin() + run, ids.end());
      } else {
        ids.push_back(best[end].id);
      }
      // Each byte token has the range of the whole unknown run.
      if (ranges != nullptr) ranges->resize(ids.size(), range_between(start, end));
      end = start;
    }
    std::reverse(ids.begin() + first, ids.end());
    if (ranges != nullptr) std::reverse(ranges->begin() + first, ranges->end());
  }

 private:
  // The last token of the best cut of a prefix, and that cut's score.
  struct Ending {
    double score = 0;
    uint32_t bytes = 0;
    int32_t id = kNoToken;
  };

  std::vector<Ending> best_endings(std::string_view word) const {
    std::vector<Ending> best(word.size() + 1);
    for (size_t start = 0; start < word.size(); start += character_bytes(word[start])) {
      const auto offer = [&](size_t bytes, int32_t id, double score) {
        Ending& ending = best[start + bytes];
        const double total = best[start].score + score;
        if (ending.id == kNoToken || total > ending.score) ending = {total, static_cast<uint32_t>(bytes), id};
      };
      const size_t character = character_bytes(word[start]);
      bool character_is_token = false;
      vocabulary_.trie().for_each_prefix(word.substr(start), Trie::kRoot, [&](Trie::Match match) {
        offer(match.bytes, match.value, scores_[static_cast<size_t>(match.value)]);
        character_is_token |= match.bytes == character;
      });
      if (!character_is_token) offer(character, unknown_, unknown_score_);
    }
    return best;
  }

  // Neighbouring unknown characters are fused, and together they may spell a token.
  void append_unknown(std::string_view run, Ids& ids) const {
    if (const int32_t id = vocabulary_.find(run); id != kNoToken) {
      ids.push_back(id);
    } else if (!byte_fallback_ || !vocabulary_.append_bytes(run, ids)) {
      ids.push_back(unknown_);
    }
  }

  const Vocabulary& vocabulary_;
  std::vector<double> scores_;
  bool byte_fallback_;
  int32_t unknown_ = kNoToken;
  double unknown_score_ = 0;
};

}  // namespace

std::unique_ptr<Model> make_unigram(const JsonFields& config, const Vocabulary& vocabulary,
                                    std::vector<double> scores) {
  return std::make_unique<Unigram>(config, vocabulary, std::move(scores));
}

}  // namespace tightfit::text
