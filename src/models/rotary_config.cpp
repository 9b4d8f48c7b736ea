#include "models/rotary_config.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "models/config_checks.h"

namespace tightfit {
namespace {

constexpr const char* kPartial = "partial_rotary_factor";
constexpr const char* kTrainedLength = "original_max_position_embeddings";

float read_required(const JsonFields& rope, std::string_view key) {
  if (!rope.has(key)) refuse("{}: lacks \"{}\".\nCorrect the file.", rope.place(), key);
  return read_positive(rope, key, 0);
}

// Slow turns are slowed by the factor, fast ones are kept, and those between are blended.
void scale_as_llama3(const JsonFields& rope, double trained_length, std::vector<float>& frequencies) {
  const double factor = read_required(rope, "factor");
  const double low = read_required(rope, "low_freq_factor");
  const double high = read_required(rope, "high_freq_factor");
  if (high < low) refuse("{}: \"high_freq_factor\" is below \"low_freq_factor\".\nCorrect the file.", rope.place());
  for (float& frequency : frequencies) {
    const double turns = trained_length * frequency / (2 * std::numbers::pi);
    const double kept = turns >= high ? 1 : std::max(0.0, (turns - low) / (high - low));
    frequency = static_cast<float>(frequency * (kept + (1 - kept) / factor));
  }
}

// As YaRN's paper has it, by a ramp over the features between those that turn fast and those that turn slowly.
void scale_as_yarn(const JsonFields& rope, double factor, double trained_length, RotaryConfig& rotary) {
  if (rotary.theta <= 1) refuse("{}: YaRN needs a \"rope_theta\" above 1.\nCorrect the file.", rope.place());
  const auto pairs = static_cast<double>(rotary.frequencies.size());
  const auto pair_that_turns = [&](double turns) {
    return pairs * std::log(trained_length / (turns * 2 * std::numbers::pi)) / std::log(rotary.theta);
  };
  const double fast = pair_that_turns(read_positive(rope, "beta_fast", 32));
  const double slow = pair_that_turns(read_positive(rope, "beta_slow", 1));
  const bool rounds = rope.flag("truncate", true);
  const double low = std::max(rounds ? std::floor(fast) : fast, 0.0);
  const double high = std::min(rounds ? std::ceil(slow) : slow, 2 * pairs - 1);
  for (size_t pair = 0; pair < rotary.frequencies.size(); ++pair) {
    const double slowed = std::clamp((static_cast<double>(pair) - low) / (high == low ? 0.001 : high - low), 0.0, 1.0);
    rotary.frequencies[pair] *= static_cast<float>(1 - slowed + slowed / factor);
  }

  const auto gain = [&](double weight) { return factor > 1 ? 0.1 * weight * std::log(factor) + 1 : 1; };
  const bool is_weighed = rope.number("mscale", 0) != 0 && rope.number("mscale_all_dim", 0) != 0;
  const double amplitude =
      is_weighed ? gain(read_required(rope, "mscale")) / gain(read_required(rope, "mscale_all_dim")) : gain(1);
  rotary.amplitude = read_positive(rope, "attention_factor", amplitude);
}

// LongRoPE lists a divisor for each frequency.
std::vector<float> divided_by_list(const JsonFields& rope, std::string_view key, std::vector<float> frequencies) {
  const std::span<const Json> divisors = rope.list(key);
  if (divisors.size() != frequencies.size())
    refuse(
        "{}: \"{}\" must list {} numbers, one for each pair of features that the rotary embedding rotates.\nCorrect "
        "the file.",
        rope.place(), key, frequencies.size());
  for (size_t pair = 0; pair < frequencies.size(); ++pair)
    frequencies[pair] /= read_required({Json::Object{{std::string(key), divisors[pair]}}, rope.place()}, key);
  return frequencies;
}

Json older_scaling(const JsonFields& rope, const char* kind_key, const std::string& kind,
                   std::initializer_list<const char*> keys) {
  Json scaling = Json::Object{{kind_key, kind}};
  for (const char* key : keys) {
    if (rope.has(key)) scaling.set(key, rope.json()[key]);
  }
  return scaling;
}

// The object that holds the options, under either of its names.
JsonFields rope_of(const JsonFields& config) {
  const auto* older = config.json()["rope_scaling"].get_if<Json::Object>();
  const char* key =
      config.has("rope_scaling") && (older == nullptr || !older->empty()) ? "rope_scaling" : "rope_parameters";
  JsonFields rope(config.has(key) ? config.json()[key] : Json(Json::Object{}),
                  fmt::format("{}, \"{}\"", config.place(), key));
  // These give each kind of layer its own angles.
  for (const char* kind : {"full_attention", "sliding_attention"}) require_setting(rope, kind, "null");
  return rope;
}

const char* kind_key_of(const JsonFields& rope) { return rope.has("rope_type") ? "rope_type" : "type"; }

// For so many features of each head. In f32, as Transformers does it.
RotaryConfig plain_rotary(const JsonFields& config, const JsonFields& rope, int64_t features) {
  const float theta = read_positive(rope, "rope_theta", read_positive(config, "rope_theta", 10'000));
  RotaryConfig rotary{.theta = rope.number("rope_theta", config.number("rope_theta", 10'000))};
  for (int64_t feature = 0; feature < features; feature += 2)
    rotary.frequencies.push_back(1 / std::pow(theta, static_cast<float>(feature) / static_cast<float>(features)));
  return rotary;
}

}  // namespace

RotaryConfig read_rotary(const JsonFields& config, RotarySizes sizes) {
  const JsonFields rope = rope_of(config);
  for (const JsonFields* fields : {&config, &rope}) {
    if (fields->number(kPartial, 1) != 1) refuse_option(*fields, kPartial);
  }
  RotaryConfig rotary = plain_rotary(config, rope, sizes.head_size);
  const auto positions = static_cast<double>(sizes.positions);
  const auto trained_length = [&] {
    return read_positive(config.has(kTrainedLength) ? config : rope, kTrainedLength, positions);
  };

  const std::string kind = rope.text(kind_key_of(rope), "default");
  if (kind == "linear") {
    const float factor = read_required(rope, "factor");
    for (float& frequency : rotary.frequencies) frequency /= factor;
    rotary.stretch = std::max(1.0F, factor);
    rotary.scaling = older_scaling(rope, "rope_type", kind, {"factor"});
  } else if (kind == "llama3") {
    scale_as_llama3(rope, trained_length(), rotary.frequencies);
    rotary.scaling = older_scaling(rope, "rope_type", kind, {"factor", "low_freq_factor", "high_freq_factor"});
    rotary.scaling.set(kTrainedLength, std::llround(trained_length()));
  } else if (kind == "yarn") {
    const double factor = read_required(rope, "factor");
    scale_as_yarn(rope, factor, trained_length(), rotary);
    rotary.stretch = std::max(1.0, factor * trained_length() / positions);
    rotary.scaling =
        older_scaling(rope, "rope_type", kind,
                      {"factor", "attention_factor", "beta_fast", "beta_slow", "mscale", "mscale_all_dim", "truncate"});
    rotary.scaling.set(kTrainedLength, std::llround(trained_length()));
  } else if (kind != "default") {
    refuse_option(rope, kind_key_of(rope));
  }
  return rotary;
}

RotaryConfig read_phi_rotary(const JsonFields& config, RotarySizes sizes) {
  const JsonFields rope = rope_of(config);
  const JsonFields& partial = rope.has(kPartial) ? rope : config;
  const double share = partial.number(kPartial, 1);
  const auto features = static_cast<int64_t>(static_cast<double>(sizes.head_size) * std::clamp(share, 0.0, 1.0));
  if (share > 1 || features < 2 || features % 2 != 0) refuse_option(partial, kPartial);
  RotaryConfig rotary = plain_rotary(config, rope, features);
  rotary.unturned = sizes.head_size - features;
  rotary.turned_share = share;

  const std::string kind = rope.text(kind_key_of(rope), "default");
  if (kind == "default") return rotary;
  // The first Phi-3 models called LongRoPE by the other two names.
  if (kind != "longrope" && kind != "su" && kind != "yarn") refuse_option(rope, kind_key_of(rope));
  rotary.trained_length = read_size(config, kTrainedLength, 4096);
  if (rotary.trained_length < 2) refuse_option(config, kTrainedLength);
  rotary.long_frequencies = divided_by_list(rope, "long_factor", rotary.frequencies);
  rotary.frequencies = divided_by_list(rope, "short_factor", rotary.frequencies);
  const auto trained_length = static_cast<double>(rotary.trained_length);
  const double factor =
      std::max(1.0F, read_positive(rope, "factor", static_cast<double>(sizes.positions) / trained_length));
  rotary.amplitude =
      read_positive(rope, "attention_factor", std::sqrt(1 + std::log(factor) / std::log(trained_length)));
  rotary.scaling =
      older_scaling(rope, "type", "longrope", {"short_factor", "long_factor", "factor", "attention_factor"});
  return rotary;
}

RotaryConfig read_layer_rotary(const JsonFields& config, const LayerRotary& layer, RotarySizes sizes) {
  Json rope = config.object("rope_parameters").object(layer.layer_type).json();
  const JsonFields scaling = config.object("rope_scaling");
  for (const auto& [key, value] : *scaling.json().get_if<Json::Object>()) {
    if (layer.takes_rope_scaling) rope.set(key, value);
  }
  const Json own = Json::Object{{"rope_theta", double{read_positive(config, layer.theta_key, layer.theta)}},
                                {"rope_parameters", rope}};
  const JsonFields fields(own, config.place());
  // Transformers looks for this key in the wrong place, and so always rounds.
  require_setting(rope_of(fields), "truncate", "true");
  return read_rotary(fields, sizes);
}

}  // namespace tightfit
