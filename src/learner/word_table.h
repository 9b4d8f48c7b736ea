#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model_files/weight_source.h"

namespace tightfit {

// Vocabulary compaction. A word that training never sees gets no gradient, so its moments stay zero and AdamW only
// decays it. Only the words that occur have state; the others are their source's values times the decay so far.
class WordTable {
 public:
  // `vocabulary` holds the sorted ids that have state.
  WordTable(const Model& model, const WeightSource& source, std::vector<int32_t> vocabulary);

  size_t parameter() const { return parameter_; }
  int64_t width() const { return width_; }
  std::span<const int32_t> vocabulary() const { return vocabulary_; }
  // The id's line in the compact table, or -1.
  int32_t line_of(int32_t id) const;

  void decay(double factor) { decay_ *= decays_ ? factor : 1; }
  double decay_so_far() const { return decay_; }
  void set_decay_so_far(double decay) { decay_ = decay; }
  // The lines from `first_id` on, as they would be now had none of them been seen.
  void read_unseen(int64_t first_id, std::span<float> out) const;

 private:
  const WeightSource* source_;
  size_t parameter_;
  int64_t width_;
  bool decays_;
  std::vector<int32_t> vocabulary_;
  std::vector<int32_t> lines_;
  double decay_ = 1;
};

}  // namespace tightfit
