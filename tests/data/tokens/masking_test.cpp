#include "data/tokens/masking.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

namespace tightfit {
namespace {

constexpr int32_t kMaskId = 4;
constexpr int32_t kWord = 7;
const Masking kMasking = {0.15, kMaskId, 1000, {0, 2, kMaskId, 500, 1003}};

// The row has a special token at each end, and one inside.
std::vector<int32_t> row_of(size_t words) {
  std::vector<int32_t> ids(words + 3, kWord);
  ids.front() = 0;
  ids[ids.size() / 2] = 500;
  ids.back() = 2;
  return ids;
}

TEST(Masking, ChoosesItsShareEvenlyAndMasksReplacesAndKeeps80To10To10) {
  constexpr int kRows = 20'000;
  constexpr size_t kWords = 30;
  const std::vector<int32_t> row = row_of(kWords);
  std::vector<double> chosen(row.size());
  std::map<int32_t, double> became;
  double total = 0;
  for (uint64_t number = 0; number < kRows; ++number) {
    std::vector<int32_t> ids = row;
    std::vector<MaskedToken> masked;
    kMasking.apply(derive(Key{1, 2}, number), ids, masked);
    for (const MaskedToken token : masked) {
      ++chosen[token.place];
      ++became[ids[token.place]];
      ++total;
      ids[token.place] = token.word;
    }
    ASSERT_EQ(ids, row);
  }
  EXPECT_NEAR(total / kRows / kWords, 0.15, 0.001);
  for (size_t place = 0; place < row.size(); ++place)
    EXPECT_NEAR(chosen[place] / kRows, row[place] == kWord ? 0.15 : 0, row[place] == kWord ? 0.01 : 0);
  EXPECT_NEAR(became[kMaskId] / total, 0.8, 0.005);
  EXPECT_NEAR(became[kWord] / total, 0.1, 0.005);
  // Every token id that is not special turns up, and so does the mask token.
  EXPECT_EQ(became.size(), 997);
  EXPECT_EQ(became.rbegin()->first, 999);
  for (const int32_t special : {0, 2, 500}) EXPECT_FALSE(became.contains(special));
}

TEST(Masking, ARowHasAtLeastOneMaskAndAtMostOneAboveItsShare) {
  for (const double rate : {0.001, 0.15, 0.5, 1.0}) {
    Masking masking = kMasking;
    masking.rate = rate;
    for (size_t words = 0; words < 200; ++words) {
      std::vector<int32_t> ids = row_of(words);
      std::vector<MaskedToken> masked;
      masking.apply(derive(Key{3, 4}, words), ids, masked);
      EXPECT_GE(masked.size(), std::min<size_t>(words, 1));
      EXPECT_LE(masked.size(), std::min(words, static_cast<size_t>(rate * static_cast<double>(words)) + 1));
    }
  }
}

}  // namespace
}  // namespace tightfit
