#include "model_files/adapter.h"

#include <cmath>
#include <cstring>
#include <set>

#include <algorithm>
#include "base/error.h"
#include "base/wording.h"
#include "models/config_checks.h"
#include "models/head_export.h"

namespace tightfit {
namespace {

Lora read_lora(const JsonFields& config) {
  require_setting(config, "peft_type", R"("LORA")");
  for (const char* key : {"use_dora", "lora_bias", "use_qalora"}) require_setting(config, key, "false");
  for (const char* key : {"rank_pattern", "alpha_pattern"}) require_setting(config, key, "{}");
  for (const char* key : {"layer_replication", "alora_invocation_tokens", "arrow_config"})
    require_setting(config, key, "null");
  // The other ways to start an adapter change the base's weights too.
  const auto* start = config.json()["init_lora_weights"].get_if<std::string>();
  if (start != nullptr && *start != "gaussian" && *start != "eva" && *start != "orthogonal")
    refuse_option(config, "init_lora_weights");

  Lora lora{read_size(config, "r", 8, 4096), read_positive(config, "lora_alpha", 8)};
  if (config.flag("use_rslora", false)) lora.alpha *= std::sqrt(static_cast<double>(lora.rank));
  return lora;
}

constexpr const char* kPickledWeights = "adapter_model.bin";

std::string without_last_part(const std::string& name) { return name.substr(0, name.rfind('.')); }

Json task_type_of(const Json& config) {
  if (has_class_for(config, "MultipleChoice")) return {};
  return has_class_for(config, "TokenClassification") ? "TOKEN_CLS" : "SEQ_CLS";
}

// PEFT matches the ends of layers' names, so one entry serves every block.
std::string name_within_block(const std::string& layer) {
  const size_t number = layer.find_first_of("0123456789");
  return layer.substr(layer.find('.', number) + 1);
}

}  // namespace

bool is_adapter_folder(const Path& folder) {
  std::error_code ignored;
  const auto holds = [&](const char* name) { return exists(folder / name, ignored); };
  // A whole model may carry an adapter's config that was left behind.
  return holds(kAdapterConfig) && (holds(kAdapterWeights) || holds(kPickledWeights) || !holds("config.json"));
}

Adapter::Adapter(const Path& folder) : path(folder) {
  const JsonFields config = JsonFields::load(folder / kAdapterConfig);
  base_model = config.text("base_model_name_or_path", "");
  if (const auto* revision = config.json()["revision"].get_if<std::string>()) base_revision = *revision;
  task_type = config.text("task_type", "");
  // Our adapters also say where a local base lies from their own folder, which holds from any working folder.
  if (is_present(folder / kClassifierConfig)) {
    const std::string near = JsonFields::load(folder / kClassifierConfig).object("tightfit").text("base_folder", "");
    if (!near.empty() && is_present(folder / near / "config.json")) base_model = canonical(folder / near);
  }
  lora = read_lora(config);
  std::error_code ignored;
  const bool pickled = !exists(folder / kAdapterWeights, ignored) && exists(folder / kPickledWeights, ignored);
  files = WeightFiles::of_file(folder / (pickled ? kPickledWeights : kAdapterWeights));
  for (const std::string& name : files->names()) {
    for (const auto& [one, other] : {std::pair(kLoraA, kLoraB), std::pair(kLoraB, kLoraA)}) {
      if (!name.ends_with(one) || files->find(name.substr(0, name.size() - std::strlen(one)) + other) != nullptr)
        continue;
      refuse("{}: tensor {} has no {} beside it.\nSave or download the adapter again.", folder.string(),
             in_quotes(name), other);
    }
  }
}

Json adapter_config(std::span<const Parameter> saved, const Lora& lora, const AdapterBase& base, const Json& config) {
  const bool names_blocks = std::ranges::any_of(
      lora.targets, [](const std::string& target) { return target.find_first_of("0123456789") != std::string::npos; });
  std::set<std::string> targets;
  std::set<std::string> whole;
  for (const Parameter& parameter : saved) {
    const std::string layer = without_last_part(parameter.name);
    if (parameter.origin == Origin::adapter) {
      targets.insert(names_blocks ? without_last_part(layer) : name_within_block(without_last_part(layer)));
    } else {
      // PEFT always saves a classifier as one module.
      whole.insert(layer.starts_with("classifier.") ? "classifier" : layer);
    }
  }
  Json written = Json::Object{
      {"peft_type", "LORA"},
      {"task_type", task_type_of(config)},
      {"base_model_name_or_path", base.name},
      {"revision", base.revision.empty() ? Json() : Json(base.revision)},
      {"r", lora.rank},
      {"lora_alpha", lora.alpha == std::floor(lora.alpha) ? Json(static_cast<int64_t>(lora.alpha)) : Json(lora.alpha)},
      {"lora_dropout", lora.dropout},
      {"bias", "none"},
      {"inference_mode", true},
      {"target_modules", Json::Array(targets.begin(), targets.end())},
      {"modules_to_save", Json::Array(whole.begin(), whole.end())}};
  // Without these, PEFT would warn of GPT-2's transposed layers, and would adapt a vision tower's layers of the same
  // names.
  if (ModelType({config, ""}).family == "gpt2") written.set("fan_in_fan_out", true);
  const auto is_beside_a_tower = [](const Parameter& one) { return one.name.starts_with("model.language_model."); };
  if (std::ranges::any_of(saved, is_beside_a_tower)) written.set("exclude_modules", ".*vision_tower.*");
  return written;
}

}  // namespace tightfit
