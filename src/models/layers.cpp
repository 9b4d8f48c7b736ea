#include "models/layers.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tightfit {
namespace {

Value vector_parameter(const Scope& s, const char* name, int64_t size, Init init) {
  return s.parameter(
      {.name = name, .shape = {size}, .type = Type::fixed(DType::f32, 1, size), .init = init, .decays = false});
}

// As a matmul in the type of `x` reads it.
Value matrix_parameter(const Scope& s, const char* name, Value x, int64_t outputs, Init init) {
  const Type type = x.type();
  const Value weight = s.parameter({.name = name,
                                    .shape = {outputs, type.width},
                                    .type = Type::fixed(DType::f32, outputs, type.width),
                                    .init = init});
  return type.dtype == DType::f32 ? weight : emit(op::Pack{type.dtype, Layout::packed_for_forward}, {weight});
}

// The scale goes where the tensor is thinnest.
Value plus_adapter(const Scope& s, Value x, Value y, const Lora& lora) {
  const Value down = emit(op::Linear{}, {dropout(s, x, static_cast<float>(lora.dropout)),
                                         matrix_parameter(s, kLoraA, x, lora.rank, Init::uniform)});
  const Value thin = emit(op::Scale{lora.scale()}, {down});
  return emit(op::LinearAdd{}, {thin, matrix_parameter(s, kLoraB, thin, y.type().width, Init::zeros), y});
}

Value spans_of(const Scope& s, Value x) {
  return s.read(x.type().extent == Extent::tokens ? Port::row_spans : Port::pooled_spans, Type::per_row(DType::i32, 2));
}

// A pooled line takes its token's key, so pooling early leaves the masks as they were.
Value dropout_keys(const Scope& s, Value x) {
  Value keys = x.type().extent == Extent::fixed ? s.read(Port::table_keys, x.type().with(DType::u32, 2))
                                                : s.read(Port::token_keys, Type::per_token(DType::u32, 2));
  if (x.type().extent == Extent::rows) keys = pooled_token(s, keys);
  return emit(op::DropoutKeys{s.next_dropout_site()}, {keys, s.stage_number()});
}

Value table_parameter(const Scope& s, const Table& stored, const Table& whole) {
  return s.parameter({.name = "weight",
                      .shape = {whole.lines, whole.width},
                      .type = Type::fixed(DType::f32, stored.lines, stored.width),
                      .zero_line = whole.padding_line});
}

Value look_up(const Scope& s, Port port, const Table& stored, const Table& whole) {
  return emit(op::Gather{stored.padding_line},
              {table_parameter(s, stored, whole), s.read(port, Type::per_token(DType::i32, 1))});
}

Value zeros(Graph* graph, const Type& type) { return {graph, graph->apply(op::Zeros{type}, {})[0]}; }

}  // namespace

Value linear_without_adapter(const Scope& s, Value x, int64_t outputs, Bias bias) {
  const Value weight = matrix_parameter(s, "weight", x, outputs, Init::normal);
  return bias == Bias::added ? emit(op::Linear{}, {x, weight, vector_parameter(s, "bias", outputs, Init::zeros)})
                             : emit(op::Linear{}, {x, weight});
}

Value linear(const Scope& s, Value x, int64_t outputs, Bias bias) {
  const Value y = linear_without_adapter(s, x, outputs, bias);
  return s.lora() ? plus_adapter(s.from(Origin::adapter), x, y, s.lora()) : y;
}

Value transposed_linear(const Scope& s, Value x, int64_t outputs) {
  // The first declaration of a name is the one that counts.
  const int64_t inputs = x.type().width;
  s.parameter({.name = "weight",
               .shape = {outputs, inputs},
               .type = Type::fixed(DType::f32, outputs, inputs),
               .is_transposed_in_files = true});
  return linear(s, x, outputs);
}

std::vector<Value> split(Value x, std::vector<int64_t> widths) {
  std::vector<Value> values;
  for (const ValueId part : x.graph->apply(op::Split{std::move(widths)}, std::vector{x.id}))
    values.push_back({x.graph, part});
  return values;
}

Value rms_norm(const Scope& s, Value x, int64_t width, float epsilon) {
  return emit(op::RmsNorm{epsilon}, {x, vector_parameter(s, "weight", width, Init::ones)});
}

Value zero_centred_rms_norm(const Scope& s, Value x, int64_t width, float epsilon) {
  return emit(op::RmsNorm{epsilon, 1}, {x, vector_parameter(s, "weight", width, Init::zeros)});
}

Value layer_norm(const Scope& s, Value x, float epsilon, Bias bias) {
  const Value scale = vector_parameter(s, "weight", x.type().width, Init::ones);
  const Value shift =
      bias == Bias::added ? vector_parameter(s, "bias", x.type().width, Init::zeros) : zeros(x.graph, scale.type());
  return emit(op::LayerNorm{epsilon}, {x, scale, shift});
}

Value activate(Value x, Activation kind) { return emit(op::Activate{kind}, {x}); }

Value gate(Value gates, Value x, Activation kind) { return emit(op::Gate{kind}, {gates, x}); }

Value dropout(const Scope& s, Value x, float rate) {
  return s.training() && rate > 0 ? emit(op::Dropout{rate}, {x, dropout_keys(s, x)}) : x;
}

Value whole_table(const Scope& s, const Table& table) { return table_parameter(s, table, table); }

Value embedding(const Scope& s, Port port, const Table& table) { return look_up(s, port, table, table); }

Value word_embedding(const Scope& s, const Table& table, std::span<const int32_t> vocabulary, bool has_outside_words) {
  const auto padding = std::ranges::find(vocabulary, table.padding_line);
  const Table compact{static_cast<int64_t>(vocabulary.size()), table.width,
                      padding == vocabulary.end() ? -1 : static_cast<int32_t>(padding - vocabulary.begin())};
  const Value words = look_up(s, Port::token_ids, compact, table);
  const bool has_every_word =
      compact.lines == table.lines || (s.training() && !vocabulary.empty() && !has_outside_words);
  return has_every_word ? words : words + s.read(Port::outside_lines, words.type());
}

Value masked_tokens(const Scope& s, Value x, double mask_rate) {
  return emit(op::Gather{}, {x, s.read(Port::masked_tokens, Type::per_masked(DType::i32, 1, mask_rate))});
}

Value word_scores(const Scope& s, Value x, const Scope& words, const Table& table) {
  // Wide enough for a fast matmul, and some 10 MB of logits for a micro-batch on the CPU.
  constexpr int64_t kChunkWords = 8192;
  const Type indices = x.type().with(DType::i32, 1);
  const Value scores = emit(op::WordLoss{kChunkWords}, {x, table_parameter(words, table, table),
                                                        vector_parameter(s, "bias", table.lines, Init::zeros),
                                                        s.read(Port::masked_words, indices)});
  return emit(op::ScatterAdd{},
              {scores, s.read(Port::masked_rows, indices), zeros(x.graph, Type::per_row(DType::f32, op::kWordScores))});
}

Value pooled_token(const Scope& s, Value x) {
  return emit(op::Gather{}, {x, s.read(Port::pooled_tokens, Type::per_row(DType::i32, 1))});
}

Value row_mean(const Scope& s, Value x) { return emit(op::RowMean{}, {x, spans_of(s, x)}); }

// That is attention with one head, whose query is the same for every row. Scaling the query undoes attention's own
// scale.
Value scored_mean(const Scope& s, Value x) {
  const Value weight = matrix_parameter(s, "weight", x, 1, Init::zeros);
  const Value query = emit(op::Scale{std::sqrt(static_cast<float>(x.type().width))}, {weight});
  const Value first_line = zeros(x.graph, Type::per_row(DType::i32, 1));
  return attention(s, emit(op::Gather{}, {query, first_line}), x, x, {.heads = 1});
}

Value rotary_angles(const Scope& s, const std::vector<float>& frequencies, float amplitude) {
  return emit(op::Angles{frequencies, amplitude}, {s.read(Port::positions, Type::per_token(DType::i32, 1))});
}

Value rotate(Value x, Value angles, int64_t unturned) { return emit(op::Rotate{.unturned = unturned}, {x, angles}); }

Value attention(const Scope& s, Value q, Value k, Value v, op::Attention options,
                std::initializer_list<Value> positions) {
  if (!s.training()) options.dropout = 0;
  std::vector inputs = {q.id, k.id, v.id, spans_of(s, q).id, spans_of(s, k).id};
  if (options.dropout > 0) inputs.push_back(dropout_keys(s, q).id);
  for (const Value table : positions) inputs.push_back(table.id);
  return {q.graph, q.graph->apply(options, inputs)[0]};
}

}  // namespace tightfit
