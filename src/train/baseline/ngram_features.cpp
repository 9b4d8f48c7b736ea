#include "train/baseline/ngram_features.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/random.h"

namespace tightfit {
namespace {

// Below this, the tokens are letters, such as bases or amino acids, and only longer runs of them mean much.
constexpr int64_t kLeastVocabularyOfWords = 256;
constexpr size_t kLongestNgram = 4;

// These weights set how fast each kind of feature is learnt. Phrases are rarer than words, and so overfit sooner.
constexpr float kWeightOfPhrases = 0.5F;
constexpr float kConstant = 0.25F;
constexpr float kWeightOfOverlap = 4;
constexpr float kUsualOverlap = 0.35F;

}  // namespace

NgramFeatures::NgramFeatures(size_t buckets, int64_t vocabulary_size, bool of_pairs)
    : longest_(vocabulary_size < kLeastVocabularyOfWords ? kLongestNgram : 2),
      of_pairs_(of_pairs),
      rarity_(buckets),
      counts_(buckets) {}

size_t NgramFeatures::bytes(size_t buckets, size_t longest_row) {
  return buckets * (sizeof(float) + sizeof(uint32_t)) +
         2 * (kLongestNgram * longest_row + kOwnBuckets) * sizeof(Feature);
}

void NgramFeatures::tally(std::span<const int32_t> ids, size_t length) {
  const size_t first = features_.size();
  const auto buckets = static_cast<uint64_t>(counts_.size() - kOwnBuckets);
  for (size_t start = 0; start + length <= ids.size(); ++start) {
    uint32_t hash = 0;
    for (const int32_t id : ids.subspan(start, length)) hash = mix({hash, 1}, static_cast<uint32_t>(id));
    const auto bucket = static_cast<uint32_t>(kOwnBuckets + (hash * buckets >> 32U));
    if (counts_[bucket]++ == 0) features_.push_back({bucket, 0});
  }
  for (Feature& feature : std::span(features_).subspan(first))
    feature.value = static_cast<float>(std::exchange(counts_[feature.bucket], 0));
}

void NgramFeatures::count_row(std::span<const int32_t> ids) {
  features_.clear();
  for (size_t length = 1; length <= longest_; ++length) tally(ids, length);
  for (const Feature& feature : features_) ++rarity_[feature.bucket];
  ++rows_;
}

void NgramFeatures::finish_counting() {
  for (float& rarity : rarity_) rarity = 1 + std::max(0.0F, std::log((1 + rows_) / (1 + rarity)));
}

std::span<const Feature> NgramFeatures::of(std::span<const int32_t> ids) {
  features_.clear();
  tally(ids, 1);
  const size_t words = features_.size();
  // Not every tokenizer marks where a pair's second text starts, so a token that occurs twice counts as shared.
  float shared = 0;
  float all = 0;
  for (const Feature& word : features_) {
    all += rarity_[word.bucket];
    shared += word.value > 1 ? rarity_[word.bucket] : 0;
  }
  for (size_t length = 2; length <= longest_; ++length) tally(ids, length);

  float squares = 0;
  for (size_t i = 0; i < features_.size(); ++i) {
    auto& [bucket, value] = features_[i];
    value = (value > 1 ? 1 + std::log(value) : 1) * rarity_[bucket] * (i < words ? 1 : kWeightOfPhrases);
    squares += value * value;
  }
  const float factor = 1 / std::sqrt(squares);
  for (Feature& feature : features_) feature.value *= factor;
  features_.push_back({0, kConstant});
  if (of_pairs_) features_.push_back({1, kWeightOfOverlap * (shared / all - kUsualOverlap)});
  return features_;
}

}  // namespace tightfit
