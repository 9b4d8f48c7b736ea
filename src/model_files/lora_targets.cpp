#include "model_files/lora_targets.h"

#include <algorithm>
#include <set>
#include <vector>

#include <fmt/ranges.h>
#include "base/error.h"
#include "base/wording.h"
#include "graph/model.h"

namespace tightfit {

void require_lora_targets(std::span<const std::string> targets, const Architecture& architecture) {
  if (targets.empty()) return;
  const std::string ending = std::string(".") + kLoraA;
  std::vector<std::string> layers;
  std::set<std::string> last_parts;
  const Model model = architecture.build(
      {.pooling = architecture.classifier().pooling, .lora = {1, 1}, .head = architecture.classifier().head});
  for (const Parameter& parameter : model.parameters) {
    if (!parameter.name.ends_with(ending)) continue;
    const std::string& layer = layers.emplace_back(parameter.name, 0, parameter.name.size() - ending.size());
    last_parts.insert(layer.substr(layer.rfind('.') + 1));
  }
  for (const std::string& target : targets) {
    if (std::ranges::any_of(layers, [&](const std::string& layer) { return is_named_by(layer, target); })) continue;
    refuse(
        "--lora-targets: no linear layer of this model's blocks is called {}.\nChoose among these, with spaces between "
        "them, or leave it out for all: {}",
        in_quotes(target), fmt::join(last_parts, " "));
  }
}

}  // namespace tightfit
