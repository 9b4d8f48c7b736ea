// Turns a row's tokens into TF-IDF features of their hashed n-grams.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tightfit {

struct Feature {
  uint32_t bucket;
  float value;
};

class NgramFeatures {
 public:
  // The first buckets are not for n-grams: one is a constant, and one says how much the texts of a pair share.
  static constexpr size_t kOwnBuckets = 2;

  NgramFeatures(size_t buckets, int64_t vocabulary_size, bool of_pairs);
  // Returns the most memory that it holds.
  static size_t bytes(size_t buckets, size_t longest_row);

  // Call this for each training row, and then `finish_counting`.
  void count_row(std::span<const int32_t> ids);
  void finish_counting();
  // The n-grams' features have a length of 1 together. The result is valid until the next call.
  std::span<const Feature> of(std::span<const int32_t> ids);

 private:
  // Adds the row's n-grams of one length to `features_`, each with the number of times that it occurs.
  void tally(std::span<const int32_t> ids, size_t length);

  size_t longest_;
  bool of_pairs_;
  float rows_ = 0;
  std::vector<float> rarity_;     // of each bucket; while counting, it is the number of rows that have it
  std::vector<uint32_t> counts_;  // all zero between calls
  std::vector<Feature> features_;
};

}  // namespace tightfit
