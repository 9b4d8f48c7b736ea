// The layers that families are written in. Each declares its parameters under its scope, with Transformers' names.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/builder.h"

namespace tightfit {

enum class Bias : uint8_t { none, added };
inline Bias bias_if(bool added) { return added ? Bias::added : Bias::none; }

// Computes in the type of `x`. Under LoRA it has an adapter.
Value linear(const Scope& s, Value x, int64_t outputs, Bias bias = Bias::added);
// The same layer, for a checkpoint that holds its weight as [inputs, outputs].
Value transposed_linear(const Scope& s, Value x, int64_t outputs);
// For a layer outside the blocks, which LoRA leaves frozen.
Value linear_without_adapter(const Scope& s, Value x, int64_t outputs, Bias bias = Bias::added);
std::vector<Value> split(Value x, std::vector<int64_t> widths);
// Normalises each run of `width` columns.
Value rms_norm(const Scope& s, Value x, int64_t width, float epsilon);
// Likewise, but its scale is 1 plus its weight, which starts at 0.
Value zero_centred_rms_norm(const Scope& s, Value x, int64_t width, float epsilon);
Value layer_norm(const Scope& s, Value x, float epsilon, Bias bias = Bias::added);
Value activate(Value x, Activation kind);
Value gate(Value gates, Value x, Activation kind);
// The identity outside training.
Value dropout(const Scope& s, Value x, float rate);

struct Table {
  int64_t lines;
  int64_t width;
  int32_t padding_line = -1;
};

Value whole_table(const Scope& s, const Table& table);
// The table's lines at the indices that `port` holds.
Value embedding(const Scope& s, Port port, const Table& table);
// The word table, cut down to the sorted ids of `vocabulary`.
Value word_embedding(const Scope& s, const Table& table, std::span<const int32_t> vocabulary, bool has_outside_words);

// One line for each masked token.
Value masked_tokens(const Scope& s, Value x, double mask_rate);
// Scores each of those lines against its true word, by the word table under `words` and a bias under `s`. Gives each
// row's sums of the scores of `op::WordLoss`.
Value word_scores(const Scope& s, Value x, const Scope& words, const Table& table);

// One line a row: that of its pooled token, or the mean over its tokens.
Value pooled_token(const Scope& s, Value x);
Value row_mean(const Scope& s, Value x);
// Likewise, weighted by the softmax of a learned score for each token. It starts as the plain mean.
Value scored_mean(const Scope& s, Value x);

// Each token's angles for `rotate`, which turns each head of queries or keys by its position.
Value rotary_angles(const Scope& s, const std::vector<float>& frequencies, float amplitude = 1);
Value rotate(Value x, Value angles, int64_t unturned = 0);

// `q` has a line for each token, or for each row's pooled token alone.
// `positions` are the tables that `options` asks for.
Value attention(const Scope& s, Value q, Value k, Value v, op::Attention options,
                std::initializer_list<Value> positions = {});

}  // namespace tightfit
