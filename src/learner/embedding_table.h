// Keeps optimizer state only for the token ids that occur in training.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model_files/weight_source.h"

namespace tightfit {

// Holds what weight decay has multiplied the embeddings of unseen tokens by.
struct WeightDecay {
  double of_weights = 1;
  double of_average = 1;
};

// A token that training never sees gets no gradient, so its moments stay zero and AdamW only decays it. Its embedding
// is therefore the value in the model's files times the decay so far.
class EmbeddingTable {
 public:
  // `vocabulary` holds the sorted ids that have state.
  EmbeddingTable(const Model& model, const WeightSource& source, std::vector<int32_t> vocabulary);

  size_t parameter() const { return parameter_; }
  int64_t width() const { return width_; }
  std::span<const int32_t> vocabulary() const { return vocabulary_; }
  // Whether each token id's row is the id itself.
  bool is_whole() const { return is_whole_; }
  // Returns the token id's row in the compacted table, or -1.
  int32_t line_of(int32_t id) const;

  // Follows one step, in which the weights have this share in their moving average.
  void decay(double factor, double average_share) {
    decay_.of_weights *= decays_ ? factor : 1;
    decay_.of_average += average_share * (decay_.of_weights - decay_.of_average);
  }
  WeightDecay& decay_so_far() { return decay_; }
  // Reads the embeddings from `first_id` on, as they would be now if training had seen none of those tokens.
  void read_unseen(int64_t first_id, std::span<float> out) const;

 private:
  const WeightSource* source_;
  size_t parameter_;
  int64_t width_;
  bool decays_;
  std::vector<int32_t> vocabulary_;
  std::vector<int32_t> lines_;
  bool is_whole_ = false;
  WeightDecay decay_;
};

}  // namespace tightfit
