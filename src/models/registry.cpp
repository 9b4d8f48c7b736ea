#include <array>
#include <string_view>

#include <algorithm>
#include "base/error.h"
#include "base/wording.h"
#include "models/config_checks.h"
#include "models/families.h"

namespace tightfit {
namespace {

struct Family {
  std::string_view model_type;
  std::unique_ptr<Architecture> (*read)(const JsonFields&, const std::optional<Classifier>& own);
  // Part of the name of each class in the "auto_map" of a family that was published before Transformers had it.
  std::string_view adopted_code;
};

constexpr std::array kFamilies = {
    Family{"bert", read_bert},
    Family{"roberta", read_roberta},
    Family{"xlm-roberta", read_xlm_roberta},
    Family{"camembert", read_camembert},
    Family{"electra", read_electra},
    Family{"distilbert", read_distilbert},
    Family{"deberta-v2", read_deberta},
    Family{"modernbert", read_modernbert},
    Family{"esm", read_esm},
    Family{"mpnet", read_mpnet},
    Family{"llama", read_llama},
    Family{"mistral", read_mistral},
    Family{"qwen2", read_qwen2},
    Family{"qwen3", read_qwen3},
    Family{"gemma2", read_gemma2},
    Family{"gemma3_text", read_gemma3},
    Family{"phi3", read_phi3, "_phi3.Phi3"},
    Family{"gpt2", read_gpt2},
};

void require_bitsandbytes(const JsonFields& config) {
  const JsonFields settings = config.object("quantization_config");
  const std::string method = settings.text("quant_method", "bitsandbytes");
  if (method == "bitsandbytes" && settings.flag("load_in_4bit", false)) return;
  refuse(
      "{}: this model's weights are quantised by {}, and only the 4 bits of bitsandbytes can be read.\nUse the "
      "original model. With --lora 16 --quantize nf4 it trains in little memory.",
      config.place(), method == "bitsandbytes" ? "bitsandbytes to 8 bits" : in_quotes(method));
}

// A folder's own code can compute anything under a known model type.
bool has_unknown_code(const JsonFields& config, const Family& family) {
  const auto* classes = config.json()["auto_map"].get_if<Json::Object>();
  if (classes == nullptr) return config.has("auto_map");
  return std::ranges::any_of(*classes, [&](const auto& entry) {
    return family.adopted_code.empty() ||
           (entry.first != "AutoTokenizer" && entry.second.dump().find(family.adopted_code) == std::string::npos);
  });
}

}  // namespace

JsonFields text_model_of(JsonFields config) {
  if (config.text("model_type", "") != "gemma3") return config;
  Json text = config.object("text_config").json();
  for (const char* key : {"architectures", "auto_map", "quantization_config", "tie_word_embeddings", "bos_token_id",
                          "eos_token_id", "id2label", "label2id", "num_labels", "problem_type"}) {
    if (config.has(key)) text.set(key, config.json()[key]);
  }
  text.set("model_type", "gemma3_text");
  text.set(kVisionKey, Json::Object{});
  return {text, config.place()};
}

std::unique_ptr<Architecture> read_architecture(const JsonFields& whole) {
  const JsonFields config = text_model_of(whole);
  const ModelType type(config);
  const std::string& model_type = type.family;

  std::string supported;
  for (const Family& family : kFamilies) {
    supported.append(supported.empty() ? "" : ", ").append(family.model_type);
    if (family.model_type != model_type) continue;
    if (!type.own && has_unknown_code(config, family)) {
      refuse(
          "{}: \"auto_map\" names code of the model's own, which is never run.\nChoose another model. If that code "
          "computes the same as Transformers' {} model, remove the key in a copy of the folder.",
          config.place(), model_type);
    }
    if (config.has("quantization_config")) require_bitsandbytes(config);
    std::unique_ptr<Architecture> architecture = family.read(config, type.own);
    if (!architecture->can_pool(architecture->classifier().pooling)) refuse_option(config, "model_type");
    return architecture;
  }
  if (model_type.empty())
    refuse("{}: has no \"model_type\".\nAdd the model's family, one of: {}.", config.place(), supported);
  refuse("{}: the model family {} is not supported.\nChoose a model of one of these: {}.", config.place(),
         Json(model_type).dump(), supported);
}

}  // namespace tightfit
