#include "text/bpe_learning.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

namespace tightfit::text {
namespace {

using Pair = std::pair<uint32_t, uint32_t>;

// Counts every pair afresh for each merge.
std::vector<Pair> naive_merges(const std::vector<std::string>& texts, size_t count) {
  std::vector<std::vector<uint32_t>> words;
  words.reserve(texts.size());
  for (const std::string& text : texts) words.emplace_back(text.begin(), text.end());
  std::vector<Pair> merges;
  while (merges.size() < count) {
    std::map<Pair, int> counts;
    for (const auto& word : words) {
      for (size_t i = 1; i < word.size(); ++i) ++counts[{word[i - 1], word[i]}];
    }
    if (counts.empty()) break;
    const Pair best = std::ranges::min_element(counts, {}, [](const auto& entry) {
                        return std::pair(-entry.second, std::max({entry.first.first, entry.first.second, 255U}));
                      })->first;
    for (auto& word : words) {
      for (size_t i = 1; i < word.size(); ++i) {
        if (Pair(word[i - 1], word[i]) != best) continue;
        word[i - 1] = kByteTokens + merges.size();
        word.erase(word.begin() + static_cast<ptrdiff_t>(i));
      }
    }
    merges.push_back(best);
  }
  return merges;
}

LearntMerges learn(const std::vector<std::string>& texts, size_t count) {
  return learn_merges(texts, count, [](size_t) {});
}

TEST(BpeLearning, MatchesANaiveTrainerAndNeverSpellsATokenTwice) {
  for (uint32_t seed = 0; seed < 40; ++seed) {
    std::mt19937 draw(seed);
    const size_t letters = 1 + seed % 5;
    std::vector<std::string> words(12);
    for (std::string& word : words) {
      for (size_t runs = 1 + draw() % 20; runs > 0; --runs) {
        const size_t length = draw() % 4 == 0 ? 1 + draw() % 9 : 1;
        word.append(length, "ACGTN"[draw() % letters]);
      }
    }
    words.resize(15, words[seed % 12]);
    const size_t count = seed % 2 == 0 ? 30 : 1000;
    const LearntMerges learnt = learn(words, count);
    ASSERT_EQ(learnt.merges, naive_merges(words, count)) << seed;

    std::vector<std::string> tokens(kByteTokens + learnt.merges.size());
    for (size_t i = 0; i < tokens.size(); ++i) {
      const Pair* merge = i < kByteTokens ? nullptr : &learnt.merges[i - kByteTokens];
      tokens[i] =
          merge == nullptr ? std::string(1, static_cast<char>(i)) : tokens[merge->first] + tokens[merge->second];
    }
    EXPECT_EQ(std::set(tokens.begin(), tokens.end()).size(), tokens.size()) << seed;
  }
}

TEST(BpeLearning, MergesOnlyWithinWords) {
  EXPECT_EQ(learn({"ab ab, ab12"}, 100).merges, naive_merges({"ab", " ab", ",", " ab", "12"}, 100));
}

TEST(BpeLearning, UsesTextsUntilTheirDifferentWordsFillTheBound) {
  const std::string first(kMostWordBytes / 4, 'A');
  const LearntMerges learnt = learn({first, first, std::string(kMostWordBytes, 'C'), "GG"}, 100);
  EXPECT_EQ(learnt.text_bytes, 2 * first.size());
  EXPECT_EQ(learnt.merges.size(), 20);
}

}  // namespace
}  // namespace tightfit::text
