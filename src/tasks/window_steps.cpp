#include "tasks/window_steps.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/loss_values.h"
#include "learner/target_weights.h"
#include "tasks/labelled_steps.h"

namespace tightfit {

WindowSteps::WindowSteps(LossKind loss, const LossSettings& settings, const Dataset& data,
                         std::span<const uint32_t> training_rows)
    : data_(&data), loss_(loss), smoothing_(settings.label_smoothing) {
  std::vector<double> totals(data.targets.outputs());
  for (const uint32_t row : training_rows) {
    for (const WordTag word : data.targets.words_of(row)) {
      if (!word.is_missing()) totals[word.number] += data.weights.empty() ? 1 : data.weights[row];
    }
  }
  if (settings.balances_classes) balance(tag_weights_ = totals);
  const double mean = std::accumulate(totals.begin(), totals.end(), 0.0) / static_cast<double>(totals.size());
  for (size_t tag = 0; tag < totals.size(); ++tag) {
    // A tag that never occurs counts as half a word.
    const double total = std::max(0.5, totals[tag] * (1 - smoothing_) + mean * smoothing_);
    prior_logits_.push_back(static_cast<float>(std::log(total * (tag_weights_.empty() ? 1 : tag_weights_[tag]))));
  }
}

std::span<const Example> WindowSteps::examples(std::span<const uint32_t> windows, int64_t /*epoch*/) {
  Buffer& buffer = buffers_.at(calls_++ % 2);
  const auto clear = [](auto&... lists) { (lists.clear(), ...); };
  clear(buffer.ids, buffer.places, buffer.targets, buffer.target_weights, buffer.word_counts, buffer.examples);
  for (const uint32_t window : windows) {
    data_->tokens.read_sequences(window, window + 1, buffer.ids);
    add_words(window, buffer);
  }

  const size_t width = prior_logits_.size();
  size_t token = 0;
  size_t word = 0;
  for (const uint32_t window : windows) {
    const Sequence sequence = data_->tokens.sequence(window);
    const size_t words = buffer.word_counts[buffer.examples.size()];
    const auto own = [&](std::span<const float> all) {
      return all.empty() ? all : all.subspan(word * width, words * width);
    };
    buffer.examples.push_back({.ids = std::span(buffer.ids).subspan(token, sequence.length),
                               .second_segment = sequence.second_segment,
                               .number = window,
                               .targets = own(buffer.targets),
                               .weight = data_->weights.empty() ? 1 : data_->weights[data_->tokens.row_of(window)],
                               .target_weights = own(buffer.target_weights),
                               .words = std::span(buffer.places).subspan(word, words)});
    token += sequence.length;
    word += words;
  }
  return buffer.examples;
}

// Leaves out the words that have no tag or no token.
void WindowSteps::add_words(uint32_t window, Buffer& buffer) {
  const TokenStore& tokens = data_->tokens;
  const size_t row = tokens.row_of(window);
  const size_t first = window == tokens.first_sequence(row) ? 0 : data_->words.end_of_window(window - 1);
  const auto offset = static_cast<int32_t>(tokens.start_of(window) - tokens.start_of(tokens.first_sequence(row)));
  owned_.clear();
  data_->words.read_places(row, first, data_->words.end_of_window(window) - first, owned_);
  const std::span<const WordTag> tags = data_->targets.words_of(row).subspan(first);
  size_t& count = buffer.word_counts.emplace_back();
  for (size_t word = 0; word < owned_.size(); ++word) {
    if (owned_[word] == kNoPlace || tags[word].is_missing()) continue;
    buffer.places.push_back(owned_[word] - offset);
    add_targets(tags[word].number, buffer);
    ++count;
  }
}

// As in PyTorch, the word counts as its true tag does, and each tag's smoothed share has that tag's weight.
void WindowSteps::add_targets(size_t tag, Buffer& buffer) const {
  const size_t width = prior_logits_.size();
  for (size_t other = 0; other < width; ++other) {
    const double share = (other == tag ? 1 - smoothing_ : 0) + smoothing_ / static_cast<double>(width);
    buffer.targets.push_back(
        static_cast<float>(tag_weights_.empty() ? share : share * tag_weights_[other] / tag_weights_[tag]));
    if (!tag_weights_.empty()) buffer.target_weights.push_back(static_cast<float>(tag_weights_[tag]));
  }
}

// The loss is linear in the weighted targets, so one word with their sum stands for all.
std::optional<double> WindowSteps::prior_loss(std::span<const Example> step) const {
  const double weight = weight_of(step);
  if (weight == 0) return std::nullopt;
  const size_t width = prior_logits_.size();
  scratch_.assign(3 * width, 0);
  const std::span<float> sums = std::span(scratch_).first(width);
  const std::span<float> ones = std::span(scratch_).subspan(width, width);
  std::ranges::fill(ones, 1.0F);
  for (const Example& window : step) {
    for (size_t i = 0; i < window.targets.size(); ++i)
      sums[i % width] += static_cast<float>(target_weight(window, i) * window.targets[i] / weight);
  }
  return row_loss(loss_, {prior_logits_, sums, ones}, std::span(scratch_).last(width));
}

}  // namespace tightfit
