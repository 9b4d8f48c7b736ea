#include <array>
#include <string_view>

#include "base/error.h"
#include "models/config_checks.h"
#include "models/families.h"

namespace tightfit {
namespace {

struct Family {
  std::string_view model_type;
  std::unique_ptr<Architecture> (*read)(const JsonFields&, const std::optional<Classifier>& own);
};

constexpr std::array kFamilies = {
    Family{"bert", read_bert},           Family{"roberta", read_roberta},       Family{"xlm-roberta", read_xlm_roberta},
    Family{"camembert", read_camembert}, Family{"electra", read_electra},       Family{"distilbert", read_distilbert},
    Family{"deberta-v2", read_deberta},  Family{"modernbert", read_modernbert}, Family{"esm", read_esm},
    Family{"llama", read_llama},         Family{"mistral", read_mistral},       Family{"qwen2", read_qwen2},
    Family{"qwen3", read_qwen3},
};

}  // namespace

std::unique_ptr<Architecture> read_architecture(const JsonFields& config) {
  const ModelType type(config);
  const std::string& model_type = type.family;

  std::string supported;
  for (const Family& family : kFamilies) {
    supported.append(supported.empty() ? "" : ", ").append(family.model_type);
    if (family.model_type != model_type) continue;
    // A folder's own code can compute anything under a known model type.
    if (!type.own && config.has("auto_map") && config.json()["auto_map"].dump() != "{}") {
      refuse(
          "{}: \"auto_map\" names code of the model's own, which is never run.\nChoose another model. If that code "
          "computes the stock {} model, remove the key in a copy of the folder.",
          config.place(), model_type);
    }
    if (config.has("quantization_config")) {
      refuse(
          "{}: this model's weights are quantised (\"quantization_config\").\nUse the original model. With --lora, "
          "weights that do not fit in memory are read from their files.",
          config.place());
    }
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
