#include "plan/recipe_record.h"

#include <algorithm>
#include <array>

namespace tightfit {
namespace {

constexpr std::array<std::string_view, 3> kRecomputeNames = {"nothing", "cheap", "everything"};

}  // namespace

Json recipe_json(const Recipe& recipe) {
  Json::Array recompute;
  for (const Recompute policy : recipe.recompute)
    recompute.emplace_back(kRecomputeNames.at(static_cast<size_t>(policy)));
  return Json::Object{{"micro_batch_tokens", recipe.micro_batch_tokens},
                      {"prediction_tokens", recipe.prediction_tokens},
                      {"recompute", recompute},
                      {"fuses_packing", recipe.is_compiled},
                      {"resident_stages", recipe.resident_stages},
                      {"streamed_blocks", recipe.streamed_blocks},
                      {"spills", recipe.spills},
                      {"reads_ahead", recipe.reads_ahead},
                      {"layout", name_of(recipe.layout.sharding)},
                      {"devices", recipe.layout.devices}};
}

Recipe read_recipe(const JsonFields& fields) {
  const auto count = [&](std::string_view key, int64_t least) { return std::max(least, fields.integer(key, least)); };
  Recipe recipe{
      .micro_batch_tokens = count("micro_batch_tokens", 1),
      .is_compiled = fields.flag("fuses_packing", false),
      .resident_stages = static_cast<size_t>(count("resident_stages", 0)),
      .streamed_blocks = static_cast<size_t>(count("streamed_blocks", 0)),
      .spills = fields.flag("spills", false),
      .reads_ahead = fields.flag("reads_ahead", true),
      .layout = {sharding_named(fields.text("layout", "")).value_or(Sharding::replicated), count("devices", 1)},
      .prediction_tokens = count("prediction_tokens", 0)};
  const std::vector<std::string> policies = fields.strings("recompute");
  if (!policies.empty()) recipe.recompute.clear();
  for (const std::string& name : policies) {
    recipe.recompute.push_back(static_cast<Recompute>(
        std::find(kRecomputeNames.begin(), kRecomputeNames.end() - 1, name) - kRecomputeNames.begin()));
  }
  return recipe;
}

}  // namespace tightfit
