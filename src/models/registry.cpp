#include <array>
#include <string_view>

#include "base/error.h"
#include "models/config_checks.h"
#include "models/families.h"
#include "models/heads.h"

namespace tightfit {
namespace {

struct Family {
  std::string_view model_type;
  std::unique_ptr<Architecture> (*read)(const JsonFields&, Pooling);
};

constexpr std::array kFamilies = {
    Family{"bert", read_bert},
    Family{"roberta", read_roberta},
    Family{"xlm-roberta", read_xlm_roberta},
};

}  // namespace

std::unique_ptr<Architecture> read_architecture(const JsonFields& config) {
  std::string model_type = config.text("model_type", "");
  const Pooling pooling = model_type.starts_with(kMeanPoolingPrefix) ? Pooling::mean : Pooling::first;
  if (pooling == Pooling::mean) model_type.erase(0, kMeanPoolingPrefix.size());

  std::string supported;
  for (const Family& family : kFamilies) {
    supported.append(supported.empty() ? "" : ", ").append(family.model_type);
    if (family.model_type != model_type) continue;
    // A folder's own code can compute anything under a known model type.
    if (pooling == Pooling::first) require_setting(config, "auto_map", "{}");
    require_setting(config, "quantization_config", "null");
    return family.read(config, pooling);
  }
  if (model_type.empty())
    refuse("{}: has no \"model_type\".\nAdd the model's family, one of: {}.", config.place(), supported);
  refuse("{}: the model family {} is not supported.\nChoose a model of one of these: {}.", config.place(),
         Json(model_type).dump(), supported);
}

}  // namespace tightfit
