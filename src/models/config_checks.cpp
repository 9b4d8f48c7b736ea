#include "models/config_checks.h"

#include <array>
#include <utility>

#include <algorithm>
#include <cmath>
#include "base/error.h"

namespace tightfit {
namespace {

[[noreturn]] void refuse_value(const JsonFields& config, std::string_view key, std::string_view wanted) {
  refuse("{}: \"{}\" is {}, and must be {}.\nCorrect the file.", config.place(), key, config.json()[key].dump(),
         wanted);
}

}  // namespace

void require_whole_heads(const JsonFields& config, int64_t hidden, int64_t heads) {
  if (hidden % heads != 0)
    refuse("{}: {} attention heads do not divide a hidden size of {}.\nCorrect the file.", config.place(), heads,
           hidden);
}

void refuse_pad(const JsonFields& config, int64_t pad) {
  refuse("{}: \"pad_token_id\" {} lies outside the model's embedding tables.\nCorrect the file.", config.place(), pad);
}

void refuse_option(const JsonFields& config, std::string_view key) {
  refuse("{}: \"{}\": {:.80} is not supported.\nChoose a model without that option.", config.place(), key,
         config.json()[key].dump());
}

int64_t read_size(const JsonFields& config, std::string_view key, int64_t fallback, int64_t most) {
  const int64_t size = config.integer(key, fallback);
  if (size < 1 || size > most) refuse_value(config, key, fmt::format("from 1 to {}", most));
  return size;
}

float read_dropout(const JsonFields& config, std::string_view key, double fallback) {
  const auto rate = static_cast<float>(config.number(key, fallback));
  if (rate < 0 || rate >= 1) refuse_value(config, key, "from 0 to below 1");
  return rate;
}

float read_positive(const JsonFields& config, std::string_view key, double fallback) {
  const auto value = static_cast<float>(config.number(key, fallback));
  if (value <= 0 || std::isinf(value)) refuse_value(config, key, "above 0, and within the range of f32");
  return value;
}

Activation read_activation(const JsonFields& config, std::string_view key, std::string_view fallback) {
  static constexpr auto known = std::to_array<std::pair<std::string_view, Activation>>({
      {"gelu", Activation::gelu},
      {"gelu_python", Activation::gelu},
      {"gelu_new", Activation::gelu_tanh},
      {"gelu_fast", Activation::gelu_tanh},
      {"gelu_pytorch_tanh", Activation::gelu_tanh},
      {"relu", Activation::relu},
      {"silu", Activation::silu},
      {"swish", Activation::silu},
      {"tanh", Activation::tanh},
  });
  const std::string name = config.text(key, fallback);
  for (const auto& [spelling, activation] : known) {
    if (spelling == name) return activation;
  }
  refuse_option(config, key);
}

std::optional<std::vector<bool>> read_sliding_layers(const JsonFields& config, int64_t layers) {
  if (!config.has("layer_types")) return std::nullopt;
  const auto* types = config.json()["layer_types"].get_if<Json::Array>();
  if (types == nullptr || std::ssize(*types) != layers)
    refuse("{}: \"layer_types\" must list {} layers.\nCorrect the file.", config.place(), layers);
  std::vector<bool> slides;
  for (const Json& type : *types) {
    slides.push_back(type.dump() == R"("sliding_attention")");
    if (!slides.back() && type.dump() != R"("full_attention")") refuse_option(config, "layer_types");
  }
  return slides;
}

void require_setting(const JsonFields& config, std::string_view key, std::string_view implemented) {
  if (config.has(key) && config.json()[key].dump() != implemented) refuse_option(config, key);
}

bool is_set_to_null(const JsonFields& config, std::string_view key) {
  const auto& entries = *config.json().get_if<Json::Object>();
  return !config.has(key) && std::ranges::any_of(entries, [&](const auto& entry) { return entry.first == key; });
}

}  // namespace tightfit
