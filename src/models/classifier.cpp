#include "models/classifier.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "models/config_checks.h"

namespace tightfit {
namespace {

constexpr std::string_view kMlp = "mlp:";

}  // namespace

std::optional<Pooling> pooling_named(std::string_view name) {
  const auto* found = std::ranges::find(kPoolingNames, name);
  if (found == kPoolingNames.end()) return std::nullopt;
  return static_cast<Pooling>(found - kPoolingNames.begin());
}

std::string name_of(const Head& head) {
  if (head.kind == Head::Kind::mlp) return fmt::format("{}{}", kMlp, head.units);
  return head.kind == Head::Kind::stock ? "stock" : "linear";
}

std::optional<Head> head_named(std::string_view name) {
  if (name == "stock") return Head{};
  if (name == "linear") return Head{Head::Kind::linear};
  if (!name.starts_with(kMlp)) return std::nullopt;
  name.remove_prefix(kMlp.size());
  Head head{Head::Kind::mlp};
  const char* end = std::to_address(name.end());
  if (std::from_chars(std::to_address(name.begin()), end, head.units).ptr != end) return std::nullopt;
  return head.units >= 1 && head.units <= Head::kMostUnits ? std::optional(head) : std::nullopt;
}

std::string own_model_type(Pooling pooling, std::string_view family) {
  return fmt::format("tightfit-{}-{}", name_of(pooling), family);
}

ModelType::ModelType(const JsonFields& config) : family(config.text("model_type", "")) {
  for (size_t number = 0; number < kPoolingNames.size(); ++number) {
    const auto pooling = static_cast<Pooling>(number);
    const std::string prefix = own_model_type(pooling, "");
    if (!family.starts_with(prefix)) continue;
    const std::optional<Head> head = head_named(config.text(kHeadKey, "stock"));
    if (!head) refuse_option(config, kHeadKey);
    family.erase(0, prefix.size());
    own = {pooling, *head};
    return;
  }
}

}  // namespace tightfit
