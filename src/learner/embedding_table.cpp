#include "learner/embedding_table.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/error.h"

namespace tightfit {

EmbeddingTable::EmbeddingTable(const Model& model, const WeightSource& source, std::vector<int32_t> vocabulary)
    : source_(&source),
      parameter_(model.word_table.index),
      width_(model.parameters[parameter_].shape[1]),
      decays_(model.parameters[parameter_].trained && !model.freezes_other_words),
      vocabulary_(std::move(vocabulary)),
      lines_(static_cast<size_t>(model.parameters[parameter_].shape[0]), -1) {
  for (size_t line = 0; line < vocabulary_.size(); ++line) {
    if (line_of(vocabulary_[line]) < 0) lines_[vocabulary_[line]] = static_cast<int32_t>(line);
  }
  is_whole_ = std::ranges::equal(vocabulary_, std::views::iota(0, static_cast<int32_t>(lines_.size())));
}

int32_t EmbeddingTable::line_of(int32_t id) const {
  if (id < 0 || id >= std::ssize(lines_)) {
    refuse("token id {} lies outside the model's embedding table, which has {} rows.\nUse the model's own tokenizer.",
           id, lines_.size());
  }
  return lines_[id];
}

void EmbeddingTable::read_unseen(int64_t first_id, std::span<float> out) const {
  source_->read(parameter_, first_id * width_, out);
  if (decay_.of_weights == 1) return;
  for (float& value : out) value *= static_cast<float>(decay_.of_weights);
}

}  // namespace tightfit
