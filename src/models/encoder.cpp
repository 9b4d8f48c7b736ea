#include "models/encoder.h"

#include <utility>

#include "base/error.h"

namespace tightfit {
namespace {

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  const size_t at = text.find(from);
  return at == std::string::npos ? text : text.replace(at, from.size(), to);
}

}  // namespace

EncoderSizes EncoderSizes::read_from(const JsonFields& config, const SizeKeys& keys) const {
  const EncoderSizes read = {read_size(config, "vocab_size", vocabulary),
                             read_size(config, keys.hidden, hidden),
                             read_size(config, keys.intermediate, intermediate),
                             read_size(config, keys.layers, layers, 1024),
                             read_size(config, keys.heads, heads, 1024),
                             read_size(config, "max_position_embeddings", positions, op::kDropoutHeadStride),
                             config.integer("pad_token_id", pad)};
  require_whole_heads(config, read.hidden, read.heads);
  if (read.pad < 0 || read.pad >= read.vocabulary) refuse_pad(config, read.pad);
  return read;
}

Encoder::Encoder(const JsonFields& config, EncoderNames names, const EncoderSizes& defaults,
                 const std::optional<Classifier>& own, const SizeKeys& keys)
    : Stack(config, {names.stock, names.words, names.layers, names.last_matrix}),
      names_(std::move(names)),
      sizes_(defaults.read_from(config, keys)),
      own_(own) {
  require_setting(config, "is_decoder", "false");
  require_setting(config, "add_cross_attention", "false");
  require_setting(config, "pruned_heads", "{}");
}

int64_t Encoder::parameters_outside_embeddings() const {
  return sizes_.layers * (sizes_.hidden * (4 * sizes_.hidden + 2 * sizes_.intermediate + 9) + sizes_.intermediate);
}

Value Encoder::head(const Scope& root, Value x, const ModelOptions& options) const {
  const Scope body = root / names_.stock.body;
  if (!options.mask_rate) {
    const Value hidden = after_blocks(body, x);
    if (options.scored == Scored::tokens) return apply_head(root, hidden, token_head(options.dropout), options.outputs);
    return classify(root, hidden, stock_choices(options).value_or(stock_classifier(options.dropout)), options);
  }
  const Value masked = after_blocks(body, cast(masked_tokens(root, x, *options.mask_rate), DType::f32));
  const Scope output = root.from(Origin::output);
  const Value features = cast(word_head(root.from(Origin::head), masked), options.compute);
  const Table words = word_table();
  if (ties_words()) return word_scores(output / names_.word_bias, features, body / names_.words, words);
  return word_scores(output / names_.word_bias, features, output / names_.tied_words, {words.lines, words.width});
}

std::optional<StockClassifier> Encoder::stock_choices(const ModelOptions& options) const {
  if (options.scored != Scored::choices) return std::nullopt;
  const std::optional<StockClassifier> stock = choice_classifier(options.dropout);
  return stock && stock->computes(options) ? stock : std::nullopt;
}

void Encoder::count_positions_from_the_pad() {
  if (sizes_.pad + 1 >= sizes_.positions) refuse_pad(config(), sizes_.pad);
  counts_from_pad_ = true;
}

Value Encoder::position_embedding(const Scope& s) const {
  return embedding(s, Port::positions, {sizes_.positions, word_width(), pad_position()});
}

Value Encoder::post_norm_feed_forward(const Scope& s, Value x, Activation activation, float rate, float epsilon) const {
  Value f = activate(linear(s / "intermediate.dense", x, sizes_.intermediate), activation);
  f = dropout(s, linear(s / "output.dense", f, width()), rate);
  return layer_norm(s / "output.LayerNorm", x + f, epsilon);
}

int64_t Encoder::even_head_size() const {
  const int64_t size = sizes_.hidden / sizes_.heads;
  if (size % 2 != 0)
    refuse("{}: rotary embeddings need attention heads of an even size, and these have size {}.\nCorrect the file.",
           config().place(), size);
  require_setting(config(), "head_dim", std::to_string(size));
  return size;
}

void Encoder::positions(std::span<const int32_t> ids, std::span<int32_t> out) const {
  int32_t position = pad_position();
  for (size_t i = 0; i < ids.size(); ++i)
    out[i] = counts_from_pad_ && ids[i] == sizes_.pad ? pad_position() : ++position;
}

std::vector<std::string> Encoder::stored_names(const std::string& parameter) const {
  const std::string body = fmt::format("{}.", names_.stock.body);
  std::vector<std::string> names;
  for (const std::string& name : names_under_any_pooling(parameter, stock_classifier({}))) {
    // Checkpoints from TensorFlow's time call a norm's weight and bias gamma and beta.
    const std::string old = replaced(replaced(name, "Norm.weight", "Norm.gamma"), "Norm.bias", "Norm.beta");
    names.insert(names.end(), {name, old});
    if (name.starts_with(body)) names.insert(names.end(), {name.substr(body.size()), old.substr(body.size())});
  }
  // Of two tied tensors, a checkpoint may hold either.
  if (parameter == fmt::format("{}.bias", names_.word_bias)) names.push_back(fmt::format("{}.bias", names_.tied_words));
  if (parameter == word_table_name() && ties_words()) names.push_back(fmt::format("{}.weight", names_.tied_words));
  return names;
}

ModelFiles Encoder::files(const ModelOptions& options) const {
  Json config = Stack::config().json();
  add_older_keys(config);
  if (options.dropout.body) {
    for (const char* key : names_.dropout_keys) config.set(key, *options.dropout.body);
  }
  if (options.mask_rate) return stock_files(std::move(config), names_.stock, "MaskedLM");
  if (options.dropout.head && names_.head_dropout_key != nullptr)
    config.set(names_.head_dropout_key, *options.dropout.head);
  if (options.scored == Scored::tokens) return stock_files(std::move(config), names_.stock, "TokenClassification");
  if (stock_choices(options)) return stock_files(std::move(config), names_.stock, "MultipleChoice");
  return classifier_files(std::move(config), names_.stock, stock_classifier(options.dropout), options);
}

}  // namespace tightfit
