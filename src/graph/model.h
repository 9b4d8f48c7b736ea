#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include <optional>
#include "graph/graph.h"

namespace tightfit {

// The tensors through which the host and a program talk.
enum class Port : uint8_t {
  token_ids,      // each token's line in the word table; -1 for filler, and for a token that has none
  outside_lines,  // the word embeddings of tokens that have no line; zeros for the others
  positions,      // -1 for filler
  token_types,    // -1 for filler
  token_keys,     // each token's random key, from the seed, the step, the row's number and the place in the row
  table_keys,     // a random key for each line of a table that all rows share, from the seed and the step
  word_factors,   // a number for each token, which the family works out from its whole row; 0 for filler
  row_spans,      // each row's first token and token count
  pooled_tokens,  // the token that stands for each row; -1 for filler
  pooled_spans,   // the row spans of a tensor that has one line a row
  masked_tokens,  // each masked token's place among the batch's tokens; -1 for filler, as in the next two
  masked_rows,    // its row
  masked_words,   // the id that it hides
  targets,
  target_weights,  // over the whole step's weight
  rates,           // of `rates_type`
  rounding_key,    // new for each micro-batch and update
  average_key,     // likewise, and not the key that has just rounded the weights
  logits,
  loss,
  squared_norm,
};

enum class Init : uint8_t {
  normal,
  zeros,
  ones,
  uniform  // within one over the root of the width, as PyTorch starts a linear layer
};

// What a checkpoint that lacks a parameter means.
enum class Origin : uint8_t {
  pretrained,  // an error
  adapter,     // it starts from its Init, with which it changes nothing
  head,        // it starts from its Init
  output       // likewise, and also when the checkpoint has it for another number of labels
};

// The tensors that training may keep for a parameter. Each kind after the first two exists only if the optimizer asks
// for it. A new kind goes at the end, since `kStateKinds` counts up to the last.
enum class StateKind : uint8_t { weight, gradient, first_moment, second_moment, average };
inline constexpr size_t kStateKinds = static_cast<size_t>(StateKind::average) + 1;

// The moving average of --ema starts as the weight and is stored like it, so that the two can trade places.
constexpr bool holds_weights(StateKind kind) { return kind == StateKind::weight || kind == StateKind::average; }

// The state of a trained parameter, in the order in which an update takes it.
inline std::vector<StateKind> trained_state(std::span<const StateKind> optimizer_state) {
  std::vector<StateKind> kinds = {StateKind::weight, StateKind::gradient};
  for (const StateKind kind : optimizer_state) kinds.push_back(kind);
  return kinds;
}

struct Parameter {
  std::string name;
  std::vector<int64_t> shape;  // in a checkpoint; a compacted table's `type` has fewer lines
  Type type;                   // of the stored weight, which reaches the stages' graphs as f32
  DType state = DType::f32;    // of its gradient and moments
  Init init = Init::normal;
  bool decays = true;
  bool trained = true;
  Origin origin = Origin::pretrained;
  std::optional<FourBits> four_bits;    // `type` is then that of the words, which the graphs read as they are
  int32_t zero_line = -1;               // starts as zeros whatever the Init: a table's padding line
  bool is_transposed_in_files = false;  // a checkpoint then has the two sides of `shape` swapped, as for GPT-2's Conv1D

  bool in_head() const { return origin == Origin::head || origin == Origin::output; }
  std::vector<int64_t> shape_in_files() const {
    return is_transposed_in_files ? std::vector{shape[1], shape[0]} : shape;
  }
  Type state_type() const { return type.with(state, type.width); }
  // Of its matrix of weights, however they are held.
  int64_t width() const { return four_bits ? four_bits->width : type.width; }
};

struct ParameterId {
  size_t index;
  bool operator==(const ParameterId&) const = default;
};

// A value that one stage makes and any number of later stages read.
struct Wire {
  size_t index;
  bool operator==(const Wire&) const = default;
};

// The stage's place in the model. It is an input, so that stages that differ only in it share one graph.
struct StageNumber {
  bool operator==(const StageNumber&) const = default;
};

using Source = std::variant<ParameterId, Wire, Port, StageNumber>;

struct Stage {
  Graph graph;
  std::vector<Source> inputs;  // one for each input of the graph
  std::vector<Wire> outputs;
};

struct Model {
  std::vector<Parameter> parameters;
  std::vector<Type> wires;
  std::vector<Stage> stages;
  Wire logits{};
  ParameterId word_table{};
  bool freezes_other_words = false;  // the table trains only the lines that it has, and the others do not even decay
  float init_deviation = 0;
  std::vector<StateKind> optimizer_state;  // what the optimizer keeps for each trained parameter

  // The tensors that exist for the parameter of this index.
  std::vector<StateKind> state_of(size_t parameter) const {
    return parameters[parameter].trained ? trained_state(optimizer_state) : std::vector{StateKind::weight};
  }
};

}  // namespace tightfit
