#include "models/rotary_config.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "models/config_checks.h"

namespace tightfit {
namespace {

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

Json older_scaling(const JsonFields& rope, const std::string& kind, std::initializer_list<const char*> keys) {
  Json scaling = Json::Object{{"rope_type", kind}};
  for (const char* key : keys) scaling.set(key, rope.json()[key]);
  return scaling;
}

}  // namespace

RotaryConfig read_rotary(const JsonFields& config, int64_t head_size) {
  const auto* older = config.json()["rope_scaling"].get_if<Json::Object>();
  const char* key =
      config.has("rope_scaling") && (older == nullptr || !older->empty()) ? "rope_scaling" : "rope_parameters";
  const JsonFields rope(config.has(key) ? config.json()[key] : Json(Json::Object{}),
                        fmt::format("{}, \"{}\"", config.place(), key));
  for (const JsonFields* fields : {&config, &rope}) {
    if (fields->number("partial_rotary_factor", 1) != 1) refuse_option(*fields, "partial_rotary_factor");
  }
  // These give each kind of layer its own angles.
  for (const char* kind : {"full_attention", "sliding_attention"}) require_setting(rope, kind, "null");

  // In f32, as Transformers does it.
  const float theta = read_positive(rope, "rope_theta", read_positive(config, "rope_theta", 10'000));
  RotaryConfig rotary{.theta = rope.number("rope_theta", config.number("rope_theta", 10'000))};
  for (int64_t feature = 0; feature < head_size; feature += 2) {
    rotary.frequencies.push_back(1 / std::pow(theta, static_cast<float>(feature) / static_cast<float>(head_size)));
  }

  const char* kind_key = rope.has("rope_type") ? "rope_type" : "type";
  const std::string kind = rope.text(kind_key, "default");
  if (kind == "linear") {
    const float factor = read_required(rope, "factor");
    for (float& frequency : rotary.frequencies) frequency /= factor;
    rotary.stretch = std::max(1.0F, factor);
    rotary.scaling = older_scaling(rope, kind, {"factor"});
  } else if (kind == "llama3") {
    constexpr std::string_view kLength = "original_max_position_embeddings";
    const double length = config.number(kLength, rope.number(kLength, config.number("max_position_embeddings", 2048)));
    scale_as_llama3(rope, length, rotary.frequencies);
    rotary.scaling = older_scaling(rope, kind, {"factor", "low_freq_factor", "high_freq_factor"});
    rotary.scaling.set(kLength, std::llround(length));
  } else if (kind != "default") {
    refuse_option(rope, kind_key);
  }
  return rotary;
}

}  // namespace tightfit
